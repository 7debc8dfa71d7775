-- Each day is judged on its own bar and earlier ones, so later data never changes a verdict.
WITH history AS (
    SELECT
        ticker,
        day,
        volume,
        adj_close,
        ln(high / low) AS range,
        row_number() OVER by_day AS number,
        open * adj_close / close / lag(adj_close) OVER by_day AS ratio,
        greatest(ratio, 1 / ratio) AS fold
    FROM prices
    WHERE ticker IN (SELECT unnest($tickers::VARCHAR[]))
    WINDOW by_day AS (PARTITION BY ticker ORDER BY day)
),
gaps AS (
    SELECT
        g.ticker,
        g.day,
        g.ratio,
        g.fold,
        -- A split multiplies the shares traded but not the money. News multiplies both.
        g.volume / nullif(median(h.volume), 0) * least(g.ratio, 1) AS surge,
        g.range > 4 * median(h.range) + 0.02 AS wild
    FROM history g
    JOIN history h ON h.ticker = g.ticker AND h.number BETWEEN g.number - 10 AND g.number - 1
    WHERE g.fold > 1.4
    GROUP BY g.ticker, g.day, g.ratio, g.fold, g.volume, g.range
),
judged AS (
    SELECT
        *,
        wild OR coalesce(surge >= 3, false) AS traded,
        fold > 4 OR list_min([abs(ln(fold / n)) FOR n IN [1.5, 2, 2.5, 3, 4]]) < 0.06 AS splitlike
    FROM gaps
)
SELECT
    ticker,
    day,
    ratio,
    if(
        fold > 50,
        'a change of unit or basis, such as pence to pounds',
        'the size of a split, without the trading that news brings: two bases are spliced'
    ) AS reason
FROM judged
WHERE fold > 50 OR (splitlike AND NOT traded);
