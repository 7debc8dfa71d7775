-- Texts with no vector yet, oldest first, so that each file holds one stretch of time.
SELECT t.text_id, any_value(t.text) AS text
FROM texts t
ANTI JOIN (SELECT text_id FROM internal.vector_rows WHERE encoder = $encoder) v USING (text_id)
WHERE $known_at::TIMESTAMPTZ IS NULL OR t.published_at <= $known_at
GROUP BY t.text_id
ORDER BY min(t.published_at), t.text_id
