SELECT
    m.model_id,
    m.target,
    CASE WHEN c.held THEN 'champion (held)' WHEN NOT c.held THEN 'champion' END AS role,
    m.recipe,
    m.cutoff_day,
    m.encoder,
    m.note
FROM models m
LEFT JOIN champions c ON c.model_id = m.model_id
ORDER BY role NULLS LAST, m.cutoff_day DESC, m.target;
