-- Gap from the wording of the headlines, and volatility from the last ten ranges.
CREATE TEMP TABLE simple AS
WITH tone AS (
    SELECT
        ticker,
        day,
        sum(regexp_matches(title, $good)::INTEGER - regexp_matches(title, $bad)::INTEGER) AS tone
    FROM news
    GROUP BY ALL
),
daily AS (
    SELECT
        ticker,
        day,
        coalesce(tone, 0) AS tone,
        ln(open / lag(close) OVER (PARTITION BY ticker ORDER BY day)) AS gap,
        ln(ln(high / low)) AS range
    FROM bars
    LEFT JOIN tone USING (ticker, day)
),
made AS (
    SELECT
        ticker, day, 'gap' AS target, 0.004 * tone AS value,
        'zero' AS baseline, 0 AS baseline_value,
        gap - avg(gap) OVER (PARTITION BY day) AS realised
    FROM daily
    UNION ALL
    SELECT
        ticker, day, 'volatility',
        avg(range) OVER (past ROWS BETWEEN 10 PRECEDING AND 1 PRECEDING),
        'har', avg(range) OVER (past ROWS BETWEEN 22 PRECEDING AND 1 PRECEDING),
        range
    FROM daily
    WINDOW past AS (PARTITION BY ticker ORDER BY day)
)
SELECT
    made.*, 1 AS horizon, 'simple' AS model_id, cutoff_at AS made_at,
    false AS preview, false AS replayed
FROM made
JOIN sessions USING (day)
WHERE value IS NOT NULL AND realised IS NOT NULL
