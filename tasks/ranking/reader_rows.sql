-- The posts that lexicons and scales are fitted on at $day: the latest of earlier days, so that no
-- score depends on its neighbours. Only while those are too few do the day's own count.
SELECT rowid AS id
FROM posts
WHERE published_at <= $known_at
    AND (day < $day OR day = $day AND (SELECT count(*) FROM posts WHERE day < $day) < $enough)
ORDER BY published_at DESC, post_id, ticker
LIMIT $most
