-- Whether a live run has finished that saw everything up to the cutoff of the day before $day.
WITH previous AS (SELECT max(day) AS day, max(cutoff_at) AS cutoff_at FROM sessions WHERE day < $day)
SELECT count(*) > 0
FROM runs, previous
WHERE command = $live
    AND state IN ('completed', 'degraded')
    AND runs.day >= previous.day
    AND finished_at >= previous.cutoff_at;
