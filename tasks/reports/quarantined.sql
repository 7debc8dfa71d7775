-- What was refused in the last day before the run, whatever day the rows were about.
SELECT kind, split_part(reason, ':', 1) AS reason, count(*) AS rows
FROM quarantine
WHERE quarantined_at BETWEEN $now::TIMESTAMPTZ - INTERVAL 24 HOURS AND $now
GROUP BY 1, 2
ORDER BY rows DESC, 1, 2
