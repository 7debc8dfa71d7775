SELECT rank, ticker, stance, round(score, 3) AS score, text
FROM top_posts
WHERE day = $day AND metric = 'mpp'
ORDER BY rank
LIMIT 5;
