SELECT failure, unexpected, examined, examples
FROM checks
WHERE suite = 'health' AND day = $day
QUALIFY checked_at = max(checked_at) OVER () AND NOT success
ORDER BY failure
