INSERT INTO rejected
SELECT
    position,
    batch,
    row_number,
    format(
        'adjusted differently from the stored prices, which it does not cover: {} from {} to {}',
        ticker, first_stored, last_stored
    ),
    raw
FROM compared JOIN plans USING (ticker)
WHERE action = 'refuse';

CREATE OR REPLACE TEMP TABLE writes AS
SELECT
    c.batch,
    c.ticker,
    c.day,
    c.open,
    c.high,
    c.low,
    c.close,
    -- Bars without dividends join a history with them at its own factor.
    CASE
        WHEN c.has_dividends OR action != 'merge' THEN c.adj_close
        ELSE c.close * coalesce(before.adj_close / before.close, after.adj_close / after.close, 1)
    END AS adj_close,
    coalesce(c.volume, if(action = 'merge', c.stored_volume, NULL)) AS volume,
    c.origin AS source,
    coalesce(c.first_seen_at, getvariable('now')) AS first_seen_at
FROM compared c
JOIN plans USING (ticker)
ASOF LEFT JOIN stored before ON before.ticker = c.ticker AND before.day <= c.day
ASOF LEFT JOIN stored after ON after.ticker = c.ticker AND after.day >= c.day
WHERE action IN ('force', 'restate') OR (action = 'merge' AND (NOT known OR rebased OR revised));

-- A stored day that a restated history lacks moves to the new basis with the day before it.
INSERT INTO writes BY NAME
SELECT p.* REPLACE (
    p.open * price_ratio AS open,
    p.high * price_ratio AS high,
    p.low * price_ratio AS low,
    p.close * price_ratio AS close,
    p.adj_close * adjusted_ratio AS adj_close,
    p.volume / price_ratio AS volume
)
FROM (
    FROM stored
    SEMI JOIN (FROM plans WHERE action = 'restate') USING (ticker)
    ANTI JOIN writes USING (ticker, day)
) p
JOIN LATERAL (
    SELECT w.close / s.close AS price_ratio, w.adj_close / s.adj_close AS adjusted_ratio
    FROM writes w JOIN stored s USING (ticker, day)
    WHERE w.ticker = p.ticker
    ORDER BY w.day > p.day, abs(w.day - p.day)
    LIMIT 1
) ON true;

DELETE FROM prices
WHERE ticker IN (SELECT ticker FROM plans WHERE action = 'force')
    OR (ticker, day) IN (SELECT (ticker, day) FROM writes);

INSERT INTO prices BY NAME SELECT * EXCLUDE (batch) FROM writes ORDER BY day, ticker;

INSERT INTO loaded SELECT batch, count(*) FROM writes WHERE batch IS NOT NULL GROUP BY batch;
