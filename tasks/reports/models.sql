SELECT
    f.target, f.horizon, f.model_id, m.recipe, m.cutoff_day, m.note,
    m.encoder IS NOT NULL AS reads_text,
    bool_or(f.preview) AS preview,
    bool_or(f.replayed) AS replayed
FROM forecasts f
LEFT JOIN models m USING (model_id)
WHERE f.day = $day
GROUP BY 1, 2, 3, 4, 5, 6, 7
ORDER BY list_position(['return', 'gap', 'volatility'], f.target), f.model_id
