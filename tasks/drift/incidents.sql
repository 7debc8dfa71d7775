-- drift_incidents as it stood on $day.
WITH seen AS (
    SELECT incident, family, max(day) AS last_seen FROM drift WHERE day <= $day GROUP BY ALL
)
SELECT
    d.incident,
    d.family,
    d.kind,
    d.subject,
    d.day AS opened,
    seen.last_seen,
    today.ordinal - latest.ordinal < $quiet_days AS is_open,
    d.detail,
    d.report
FROM drift d
JOIN seen USING (incident, family)
JOIN sessions latest ON latest.day = seen.last_seen
JOIN sessions today ON today.day = $day
WHERE d.alert
ORDER BY opened DESC, d.incident
