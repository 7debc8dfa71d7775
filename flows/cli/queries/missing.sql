SELECT source, state, detail, min(since) AS since, string_agg(ticker, ' ' ORDER BY ticker) AS tickers
FROM source_status
WHERE state <> 'ok'
GROUP BY ALL
ORDER BY ALL
LIMIT 20;
