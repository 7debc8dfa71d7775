-- Texts with no vector yet, in an order that keeps together those that are read together: news and
-- posts apart, by day, and within a day by id, since the drift check samples the lowest.
WITH stored AS (
    SELECT
        text_id,
        published_at,
        story(title, summary) AS text,
        CASE WHEN summary != '' THEN length(title) + 1 ELSE 0 END AS body_start,
        ticker,
        day,
        false AS is_post
    FROM news
    UNION ALL
    SELECT text_id, published_at, text, 0, ticker, day, true FROM posts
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
ORDER BY min(is_post), min(day), text_id
