-- The posts that those in `wanted` may be copies of, and those themselves, oldest first.
SELECT p.rowid AS id, p.post_id, p.ticker, s.ordinal, p.text
FROM posts p
JOIN sessions s USING (day)
SEMI JOIN (
    SELECT ticker, min(ordinal) AS first, max(published_at) AS last
    FROM posts JOIN sessions USING (day)
    WHERE posts.rowid IN (SELECT id FROM wanted)
    GROUP BY ticker
) span ON span.ticker = p.ticker AND s.ordinal >= span.first - $reach AND p.published_at <= span.last
ORDER BY p.published_at, p.post_id, p.ticker
