-- Texts with no vector yet, oldest first, so that each file holds one stretch of time.
WITH stored AS (
    SELECT
        text_id,
        published_at,
        story(title, summary) AS text,
        CASE WHEN summary != '' THEN length(title) + 1 ELSE 0 END AS body_start,
        ticker
    FROM news
    UNION ALL
    SELECT text_id, published_at, text, 0, ticker FROM posts
)
SELECT
    text_id,
    any_value(text) AS text,
    arg_min(body_start, (published_at, ticker, body_start)) AS body_start,
    arg_min(ticker, (published_at, ticker)) AS ticker
FROM stored
ANTI JOIN (SELECT text_id FROM internal.vector_rows WHERE encoder = $encoder) USING (text_id)
WHERE $known_at::TIMESTAMPTZ IS NULL OR published_at <= $known_at
GROUP BY text_id
ORDER BY min(published_at), text_id
