SELECT day, subject, family, score, threshold, breached, detail, report
FROM drift
WHERE day = (SELECT max(day) FROM drift WHERE day <= $day)
ORDER BY score / threshold DESC NULLS LAST, subject
