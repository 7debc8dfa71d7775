SELECT
    rank() OVER (ORDER BY "return" DESC) AS rank,
    ticker,
    format('{:+.3f}%', 100 * "return") AS "return",
    format('{:+.3f}%', 100 * gap) AS "gap (not tradable)",
    format('{:.2f}%', 100 * exp(volatility)) AS "range"
FROM (
    SELECT
        ticker,
        any_value(value) FILTER (target = 'return') AS "return",
        any_value(value) FILTER (target = 'gap') AS gap,
        any_value(value) FILTER (target = 'volatility') AS volatility
    FROM forecasts
    WHERE day = $day
    GROUP BY ticker
)
ORDER BY rank, ticker
LIMIT 10;
