SELECT metric, ticker, stance, stance_inferred, author, text, lacks
FROM top_posts
WHERE day = $day AND rank <= 4
ORDER BY metric DESC, rank
