SELECT
    ticker,
    any_value(value) FILTER (target = 'return') AS "return",
    any_value(value) FILTER (target = 'gap') AS "gap (not tradable)",
    any_value(value) FILTER (target = 'volatility') AS volatility
FROM forecasts
WHERE day = ?
GROUP BY ticker
ORDER BY "return" DESC, ticker;
