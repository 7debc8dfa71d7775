-- The k stories published before `before` whose vectors are nearest to `query`, with one row for
-- each of their tickers. Moves are log returns on adjusted prices from the story's `day`. One that
-- had not ended by `before`, or that spans an error of the data, is null.
CREATE OR REPLACE MACRO similar_stories(query, k := 10, before := NULL, encoder_key := NULL) AS TABLE
WITH horizon AS (SELECT coalesce(before::TIMESTAMPTZ, 'infinity') AS ends),
past AS (SELECT n.* FROM news n, horizon WHERE n.published_at < ends),
scored AS (
    -- The cosine of vectors of unequal width is an error, even in a row that is then filtered out.
    SELECT
        e.text_id,
        CASE WHEN len(e.vector) = len(query) THEN list_cosine_similarity(e.vector, query::FLOAT[])
        END AS similarity
    FROM embeddings e
    WHERE e.encoder = coalesce(encoder_key, (SELECT encoder FROM encoders WHERE in_use))
),
nearest AS (
    SELECT * FROM scored SEMI JOIN past USING (text_id)
    WHERE similarity IS NOT NULL
    ORDER BY similarity DESC, text_id
    LIMIT k
),
stories AS (
    SELECT p.*, nearest.similarity, s.ordinal
    FROM past p
    JOIN nearest USING (text_id)
    JOIN sessions s USING (day)
    QUALIFY row_number() OVER (PARTITION BY p.text_id, p.ticker ORDER BY p.published_at) = 1
),
moves AS (
    SELECT
        st.text_id,
        st.ticker,
        max(b.close) FILTER (b.ordinal = st.ordinal - 1) AS last_close,
        max(b.open) FILTER (b.ordinal = st.ordinal) AS open_0,
        max(b.open) FILTER (b.ordinal = st.ordinal + 1) AS open_1,
        max(b.open) FILTER (b.ordinal = st.ordinal + 5) AS open_5,
        coalesce(list(b.ordinal - st.ordinal) FILTER (b.jump), []) AS jumps
    FROM stories st
    JOIN bars b ON b.ticker = st.ticker AND b.ordinal BETWEEN st.ordinal - 1 AND st.ordinal + 5
    JOIN sessions s ON s.day = b.day
    WHERE s.close_at <= (SELECT ends FROM horizon)
    GROUP BY st.text_id, st.ticker
)
SELECT
    similarity,
    published_at,
    ticker,
    day,
    CASE WHEN NOT list_contains(jumps, 0) THEN ln(open_0 / last_close) END AS gap,
    CASE WHEN NOT list_contains(jumps, 1) THEN ln(open_1 / open_0) END AS return_1d,
    CASE WHEN NOT list_has_any(jumps, [1, 2, 3, 4, 5]) THEN ln(open_5 / open_0) END AS return_5d,
    title,
    url,
    text_id
FROM stories
LEFT JOIN moves USING (text_id, ticker)
ORDER BY similarity DESC, text_id, ticker;
COMMENT ON MACRO TABLE similar_stories IS 'The k stories nearest to a vector, and the log returns that followed them.';

CREATE OR REPLACE MACRO stories_like(story_id, k := 10) AS TABLE
FROM similar_stories(
    (
        SELECT e.vector FROM embeddings e
        WHERE e.text_id = story_id AND e.encoder = (SELECT encoder FROM encoders WHERE in_use)
    ),
    k := k,
    before := (SELECT min(t.published_at) FROM texts t WHERE t.text_id = story_id)
);
COMMENT ON MACRO TABLE stories_like IS 'The k earlier stories nearest to a stored story or post, given its text_id, as known when it was published.';
