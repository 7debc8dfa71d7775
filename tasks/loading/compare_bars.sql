CREATE OR REPLACE TEMP TABLE stored AS
FROM prices WHERE ticker IN (SELECT ticker FROM incoming WHERE turn = getvariable('turn'));

CREATE OR REPLACE TEMP TABLE compared AS
SELECT
    i.*,
    sources.origin,
    sources.forced AND turn = 1 AS forced,
    p.first_seen_at,
    p.volume AS stored_volume,
    p.day IS NOT NULL AS known,
    prices_differ(i.close, p.close)
        OR (i.has_dividends AND prices_differ(i.adj_close, p.adj_close)) AS rebased,
    prices_differ(i.open, p.open) OR prices_differ(i.high, p.high) OR prices_differ(i.low, p.low)
        OR abs(i.volume - coalesce(p.volume, -1)) > 0.01 * i.volume AS revised
FROM incoming i
JOIN sources USING (batch)
LEFT JOIN stored p USING (ticker, day)
WHERE turn = getvariable('turn');

-- A day or two that differ are corrections. More are another basis, which is taken only whole.
CREATE OR REPLACE TEMP TABLE plans AS
SELECT
    ticker,
    CASE
        WHEN first_stored IS NULL THEN 'merge'
        WHEN forced THEN 'force'
        WHEN differing = 0 OR (differing <= 2 AND 2 * differing < shared) THEN 'merge'
        WHEN first_day <= first_stored AND last_day >= last_stored THEN 'restate'
        ELSE 'refuse'
    END AS action,
    first_stored,
    last_stored
FROM (
    SELECT
        ticker,
        bool_or(forced) AS forced,
        min(day) AS first_day,
        max(day) AS last_day,
        count(*) FILTER (known) AS shared,
        count(*) FILTER (rebased) AS differing
    FROM compared
    GROUP BY ticker
)
LEFT JOIN (
    SELECT ticker, min(day) AS first_stored, max(day) AS last_stored FROM stored GROUP BY ticker
) USING (ticker);
