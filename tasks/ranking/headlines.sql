-- The latest stories from before $day, which stand for how analysts write.
SELECT story(title, summary)[:500] AS text
FROM (
    SELECT title, summary
    FROM news
    WHERE day < $day
    ORDER BY published_at DESC, text_id
    LIMIT $most
)
GROUP BY text
ORDER BY text
