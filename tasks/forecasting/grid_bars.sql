-- Bars before the last day, and each day's universe, for tickers that were ever in it.
WITH members AS (SELECT ticker, day FROM universe WHERE day BETWEEN $first AND $last),
known AS (
    SELECT * FROM bars SEMI JOIN members USING (ticker) WHERE day >= $first AND day < $last
)
SELECT
    ticker,
    day,
    open,
    high,
    low,
    close,
    volume,
    coalesce(jump, false) AS jump,
    members.day IS NOT NULL AS member
FROM known
FULL JOIN members USING (ticker, day);
