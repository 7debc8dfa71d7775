-- The best posts of the last day with any, up to $1.
SELECT metric, rank, day, ticker, stance, round(score, 3) AS score, text
FROM top_posts
WHERE day = (SELECT max(day) FROM posts WHERE day <= $1) AND rank <= 5
ORDER BY metric DESC, rank
