SELECT
    source,
    state,
    count(*) AS tickers,
    array_to_string(list(ticker ORDER BY ticker)[:5], ', ') AS examples,
    min(detail) AS detail
FROM source_status
WHERE state IN ('silent', 'unknown', 'failed')
GROUP BY source, state
ORDER BY source, state
