-- One row a ticker. `realised` is left out: at the cutoff it was not known.
SELECT
    ticker,
    any_value(value) FILTER (WHERE target = 'return') AS return,
    any_value(value) FILTER (WHERE target = 'gap') AS gap,
    exp(any_value(value) FILTER (WHERE target = 'volatility')) AS range
FROM forecasts
WHERE day = $day
GROUP BY ticker
ORDER BY return DESC NULLS LAST, gap DESC NULLS LAST, range DESC NULLS LAST, ticker
