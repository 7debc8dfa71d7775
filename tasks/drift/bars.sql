-- A row for each listed ticker that traded lately, under the day whose cutoff first sees the bar.
WITH recent AS (
    SELECT * FROM bars WHERE day >= $first AND day < $last
),
expected AS (
    SELECT t.ticker, s.ordinal, following.day
    FROM (SELECT DISTINCT ticker FROM recent) t
    CROSS JOIN sessions s
    JOIN sessions following ON following.ordinal = s.ordinal + 1
    WHERE s.day >= $first AND s.day < $last
)
SELECT
    e.day,
    e.ticker,
    if(b.ordinal = e.ordinal, b.high, NULL) AS high,
    if(b.ordinal = e.ordinal, b.low, NULL) AS low,
    if(b.ordinal = e.ordinal, b.close, NULL) AS close,
    if(b.ordinal = e.ordinal, b.volume, NULL) AS volume
FROM expected e
ASOF JOIN recent b ON b.ticker = e.ticker AND e.ordinal >= b.ordinal
WHERE e.ordinal - b.ordinal <= 20 AND EXISTS (
    FROM internal.listed_tickers l
    WHERE l.ticker IN (e.ticker, '*') AND e.day >= l.from_day AND e.day < coalesce(l.until_day, 'infinity')
)
ORDER BY e.day, e.ticker
