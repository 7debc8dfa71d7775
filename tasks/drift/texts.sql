-- The ids are hashes, so the lowest of each day are a fair sample, and always the same one.
WITH sampled AS (
    SELECT day, text_id, min(title) AS title
    FROM news
    WHERE day BETWEEN $first AND $last
    GROUP BY day, text_id
    QUALIFY row_number() OVER (PARTITION BY day ORDER BY text_id) <= $per_day
)
SELECT s.day, s.text_id, s.title, e.text_id IS NOT NULL AS encoded
FROM sampled s
LEFT JOIN embedded e ON e.text_id = s.text_id AND e.encoder = $encoder
ORDER BY s.day, s.text_id
