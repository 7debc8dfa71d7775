CREATE OR REPLACE VIEW drift_incidents AS
SELECT
    opening.incident,
    opening.kind,
    opening.family,
    opening.day AS opened,
    max(breach.day) FILTER (WHERE breach.family = opening.family) AS last_seen,
    opening.detail,
    list(DISTINCT breach.subject ORDER BY breach.subject) AS subjects,
    opening.report
FROM drift opening
JOIN drift breach ON breach.incident = opening.incident
WHERE opening.alert
GROUP BY ALL;
COMMENT ON VIEW drift_incidents IS 'One row for each drift alert, with all that followed from it.';
COMMENT ON COLUMN drift_incidents.incident IS 'Its family and the day that it opened.';
COMMENT ON COLUMN drift_incidents.kind IS 'feed (a feed broke), market (the market changed) or skill (a model lost skill).';
COMMENT ON COLUMN drift_incidents.family IS 'Where it began: prices, news, market or a model.';
COMMENT ON COLUMN drift_incidents.opened IS 'The trading day of the alert.';
COMMENT ON COLUMN drift_incidents.last_seen IS 'The last day on which a subject of its family was over its threshold.';
COMMENT ON COLUMN drift_incidents.detail IS 'What raised the alert, in words.';
COMMENT ON COLUMN drift_incidents.subjects IS 'Every subject that went over its threshold in it.';
COMMENT ON COLUMN drift_incidents.report IS 'The Evidently report of the day that it opened, relative to the home.';
