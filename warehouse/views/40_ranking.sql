CREATE OR REPLACE MACRO stance_side(stance) AS
    CASE stance WHEN 'bullish' THEN 1 WHEN 'bearish' THEN -1 ELSE 0 END;

CREATE OR REPLACE VIEW post_score_parts AS
SELECT
    f.post_id, f.ticker, w.ranker, f.metric, f.feature, f.value, w.weight,
    coalesce(f.value * w.weight, 0) AS contribution
FROM post_features UNPIVOT INCLUDE NULLS (
    value FOR feature IN (
        COLUMNS(* EXCLUDE (post_id, ticker, metric, model_id, bars_through, wording, copy_of))
    )
) f
JOIN ranker_weights w ON w.model_id = f.model_id AND w.feature = f.feature;
COMMENT ON VIEW post_score_parts IS 'Each score, feature by feature. The contributions add up to the score.';
COMMENT ON COLUMN post_score_parts.post_id IS 'Joins to posts, with ticker.';
COMMENT ON COLUMN post_score_parts.ticker IS 'Normalised ticker.';
COMMENT ON COLUMN post_score_parts.ranker IS 'As in post_scores.';
COMMENT ON COLUMN post_score_parts.metric IS 'mpp or ml.';
COMMENT ON COLUMN post_score_parts.feature IS 'A column of post_features.';
COMMENT ON COLUMN post_score_parts.value IS 'The value of the feature; null if it was lacking.';
COMMENT ON COLUMN post_score_parts.weight IS 'Its weight in the ranker.';
COMMENT ON COLUMN post_score_parts.contribution IS 'value times weight.';

CREATE OR REPLACE VIEW top_posts AS
WITH originals AS (
    SELECT
        p.day, s.metric, p.post_id, p.ticker, p.author, s.score, p.text, s.lacks,
        CASE f.side WHEN 1 THEN 'bullish' WHEN -1 THEN 'bearish' END AS stance,
        p.stance IS NULL AND f.side <> 0 AS stance_inferred
    FROM post_scores s
    JOIN posts p USING (post_id, ticker)
    JOIN post_features f USING (post_id, ticker, metric)
    WHERE s.ranker = 'default' AND f.copy_of IS NULL
    QUALIFY row_number() OVER (
        PARTITION BY p.day, s.metric, f.wording ORDER BY s.score DESC, p.post_id, p.ticker
    ) = 1
)
SELECT
    day,
    metric,
    row_number() OVER (PARTITION BY day, metric ORDER BY score DESC, post_id, ticker) AS rank,
    post_id, ticker, stance, stance_inferred, author, score, text, lacks
FROM originals;
COMMENT ON VIEW top_posts IS 'The posts of each day in the order of the default ranker. One wording appears once.';
COMMENT ON COLUMN top_posts.day IS 'The trading day at whose open the position is entered.';
COMMENT ON COLUMN top_posts.metric IS 'mpp or ml.';
COMMENT ON COLUMN top_posts.rank IS '1 is the best of the day.';
COMMENT ON COLUMN top_posts.post_id IS 'Joins to posts, with ticker.';
COMMENT ON COLUMN top_posts.ticker IS 'Of the tickers of the post, the one that scores best.';
COMMENT ON COLUMN top_posts.stance IS 'The stance that it was scored with.';
COMMENT ON COLUMN top_posts.stance_inferred IS 'Whether the stance comes from the classifier, not the author.';
COMMENT ON COLUMN top_posts.author IS 'Name or handle of the author, if known.';
COMMENT ON COLUMN top_posts.score IS 'Higher is better.';
COMMENT ON COLUMN top_posts.text IS 'The post.';
COMMENT ON COLUMN top_posts.lacks IS 'What the ranker had to do without; null if nothing.';

CREATE OR REPLACE VIEW post_status AS
WITH windows AS (
    SELECT entry.day, coalesce(final.day, DATE '9999-12-31') AS last_day
    FROM sessions entry
    LEFT JOIN internal.meta setting ON setting.key = 'post_window'
    LEFT JOIN sessions final ON final.ordinal = entry.ordinal - 1 + TRY_CAST(setting.value AS INTEGER)
), priced AS (
    SELECT ticker, max(day) AS last_bar FROM prices GROUP BY ticker
)
SELECT
    p.post_id,
    p.ticker,
    p.day,
    CASE
        WHEN o.post_id IS NOT NULL THEN 'complete'
        WHEN priced.ticker IS NULL THEN 'no prices for the ticker'
        WHEN coalesce(p.stance, inferred.stance) IS NULL THEN 'no stance'
        WHEN delisted.last_day < w.last_day THEN 'delisted before the window ends'
        WHEN priced.last_bar < w.last_day AND w.last_day <= (SELECT max(day) FROM prices)
            THEN 'prices end before the window does'
        WHEN priced.last_bar >= p.day AND (entry.day IS NULL OR entry.volume = 0)
            THEN 'not traded on the entry day'
        WHEN jump.day <= w.last_day THEN 'price jump inside the window'
        ELSE 'pending'
    END AS status
FROM posts p
JOIN windows w ON w.day = p.day
LEFT JOIN post_outcomes o ON o.post_id = p.post_id AND o.ticker = p.ticker
LEFT JOIN post_stances inferred ON inferred.post_id = p.post_id AND inferred.ticker = p.ticker
LEFT JOIN priced ON priced.ticker = p.ticker
LEFT JOIN internal.delistings delisted ON delisted.ticker = p.ticker
LEFT JOIN prices entry ON entry.ticker = p.ticker AND entry.day = p.day
ASOF LEFT JOIN price_jumps jump ON jump.ticker = p.ticker AND p.day < jump.day;
COMMENT ON VIEW post_status IS 'Whether each post has an outcome, and if not, why.';
COMMENT ON COLUMN post_status.post_id IS 'Joins to posts, with ticker.';
COMMENT ON COLUMN post_status.ticker IS 'Normalised ticker.';
COMMENT ON COLUMN post_status.day IS 'The entry day.';
COMMENT ON COLUMN post_status.status IS 'complete, pending, or the reason that it gets no outcome, such as a delisting.';
