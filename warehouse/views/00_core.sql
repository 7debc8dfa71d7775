-- What is encoded for a story.
CREATE OR REPLACE MACRO story(title, summary) AS concat_ws(' ', title, nullif(summary, ''));

-- The first 63 bits of the MD5, so that the id is a plain integer in every client.
CREATE OR REPLACE MACRO text_id(text) AS (('0x' || md5(text)[:16])::UBIGINT >> 1)::BIGINT;

CREATE OR REPLACE VIEW texts AS
SELECT text_id, story(title, summary) AS text, 'news' AS kind, published_at, day FROM news
UNION ALL
SELECT text_id, text, 'post', published_at, day FROM posts;
COMMENT ON VIEW texts IS 'What is encoded for each row of news and posts. A text under several tickers repeats.';
COMMENT ON COLUMN texts.text_id IS 'Hash of the text; joins to embeddings.';
COMMENT ON COLUMN texts.text IS 'Exactly what is encoded.';
COMMENT ON COLUMN texts.kind IS 'news or post.';
COMMENT ON COLUMN texts.published_at IS 'When it was published.';
COMMENT ON COLUMN texts.day IS 'The first trading day whose cutoff the text does not miss.';

CREATE OR REPLACE VIEW bars AS
SELECT
    p.ticker,
    p.day,
    s.ordinal,
    p.open * p.adj_close / p.close AS open,
    p.high * p.adj_close / p.close AS high,
    p.low * p.adj_close / p.close AS low,
    p.adj_close AS close,
    p.volume,
    j.day IS NOT NULL AS jump
FROM prices p
JOIN sessions s ON s.day = p.day
LEFT JOIN price_jumps j ON j.ticker = p.ticker AND j.day = p.day;
COMMENT ON VIEW bars IS 'Prices adjusted for splits and dividends.';
COMMENT ON COLUMN bars.ticker IS 'Normalised ticker.';
COMMENT ON COLUMN bars.day IS 'Trading day.';
COMMENT ON COLUMN bars.ordinal IS 'Number of the trading day, as in sessions.';
COMMENT ON COLUMN bars.open IS 'Opening price, fully adjusted.';
COMMENT ON COLUMN bars.high IS 'Highest price, fully adjusted.';
COMMENT ON COLUMN bars.low IS 'Lowest price, fully adjusted.';
COMMENT ON COLUMN bars.close IS 'Closing price, fully adjusted.';
COMMENT ON COLUMN bars.volume IS 'Shares traded.';
COMMENT ON COLUMN bars.jump IS 'Whether the move into this bar is an error of the data.';

CREATE OR REPLACE VIEW universe AS
SELECT p.ticker, following.day, following.ordinal
FROM prices p
JOIN sessions s ON s.day = p.day
JOIN sessions following ON following.ordinal = s.ordinal + 1
ANTI JOIN internal.delistings d ON d.ticker = p.ticker AND p.day >= d.last_day
SEMI JOIN (
    SELECT DISTINCT known.ticker, l.from_day, l.until_day
    FROM (SELECT DISTINCT ticker FROM prices) known
    JOIN internal.listed_tickers l ON l.ticker IN (known.ticker, '*')
) listed
    ON listed.ticker = p.ticker
    AND following.day >= listed.from_day
    AND following.day < coalesce(listed.until_day, DATE '9999-12-31');
COMMENT ON VIEW universe IS 'The tickers forecast for each day: listed in the settings then, with a bar the day before.';
COMMENT ON COLUMN universe.ticker IS 'Normalised ticker.';
COMMENT ON COLUMN universe.day IS 'Trading day.';
COMMENT ON COLUMN universe.ordinal IS 'Number of the trading day, as in sessions.';

CREATE OR REPLACE VIEW champions AS
SELECT
    target,
    last(model_id ORDER BY from_day, sequence) AS model_id,
    max(from_day) AS from_day,
    coalesce(
        last(action = 'rollback' ORDER BY from_day, sequence) FILTER (action <> 'trained'), false
    ) AS held
FROM promotions
GROUP BY target;
COMMENT ON VIEW champions IS 'The newest champion of each target.';
COMMENT ON COLUMN champions.target IS 'What it predicts.';
COMMENT ON COLUMN champions.model_id IS 'Joins to models.';
COMMENT ON COLUMN champions.from_day IS 'The first trading day that it serves.';
COMMENT ON COLUMN champions.held IS 'Whether a rollback keeps it in place.';
