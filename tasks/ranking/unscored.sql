-- The posts to score: new ones, those from $since on, and those scored before the last bar that
-- precedes them had arrived (in a preview, or with prices imported later).
WITH known AS (
    SELECT p.rowid AS id, p.ticker, p.day, f.post_id IS NULL AS new, f.bars_through
    FROM posts p
    LEFT JOIN post_features f ON f.post_id = p.post_id AND f.ticker = p.ticker AND f.metric = 'mpp'
    WHERE p.published_at <= $known_at AND p.day >= coalesce($since, p.day)
), last_bars AS (
    SELECT k.ticker, k.day, bar.day AS last_bar
    FROM (SELECT DISTINCT ticker, day FROM known) k
    ASOF LEFT JOIN prices bar ON bar.ticker = k.ticker AND k.day > bar.day
)
SELECT id, day
FROM known JOIN last_bars USING (ticker, day)
WHERE new OR $since IS NOT NULL OR bars_through IS DISTINCT FROM last_bar
ORDER BY day, id
