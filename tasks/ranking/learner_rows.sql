-- The posts to learn from at $day: matured, with a declared stance. Where there are too many, each
-- distinct outcome gets a post before any gets a second.
SELECT id, mpp, ml, turn = 1 AS is_distinct
FROM (
    SELECT
        p.rowid AS id, p.day, p.post_id, p.ticker, o.mpp, o.ml,
        row_number() OVER (PARTITION BY p.ticker, p.day, p.stance ORDER BY p.text_id, p.post_id) AS turn
    FROM posts p
    JOIN post_outcomes o USING (post_id, ticker, stance)
    WHERE o.matured_on < $day AND p.day >= $day - INTERVAL 5 YEAR
)
ORDER BY turn, day DESC, post_id, ticker
LIMIT $most
