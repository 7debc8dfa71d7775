-- A file with a split coefficient (Alpha Vantage, Tiingo) holds prices as they were traded.
CREATE TEMP TABLE incoming AS
WITH splits AS (
    SELECT DISTINCT batch, ticker, day, split FROM staged WHERE split > 0 AND split != 1
),
factors AS (
    SELECT batch, ticker, day, product(split) OVER (PARTITION BY batch, ticker ORDER BY day DESC) AS factor
    FROM splits
),
distinct_bars AS (
    FROM sound
    QUALIFY row_number() OVER (
        PARTITION BY batch, ticker, day ORDER BY volume DESC NULLS LAST, position DESC
    ) = 1
)
SELECT
    b.* REPLACE (
        open / coalesce(factor, 1) AS open,
        high / coalesce(factor, 1) AS high,
        low / coalesce(factor, 1) AS low,
        close / coalesce(factor, 1) AS close,
        adj_close / if(has_dividends, 1, coalesce(factor, 1)) AS adj_close,
        volume * coalesce(factor, 1) AS volume,
        b.day::DATE AS day
    ),
    dense_rank() OVER (PARTITION BY b.ticker ORDER BY b.batch) AS turn
FROM distinct_bars b
ASOF LEFT JOIN factors f ON f.batch = b.batch AND f.ticker = b.ticker AND f.day > b.day;
