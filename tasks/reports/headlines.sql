-- The headlines that weighed most in each ticker's forecast of the target that ranks the table.
WITH drivers AS (
    FROM forecast_drivers
    WHERE day = $day
    QUALIFY dense_rank() OVER (ORDER BY list_position(['return', 'gap', 'volatility'], target)) = 1
),
stories AS (
    SELECT n.ticker, n.title, n.url, n.source, d.target, d.weight, n.text_id
    FROM drivers d
    JOIN news n USING (ticker, text_id)
    WHERE n.day BETWEEN $day::DATE - 30 AND $day AND n.published_at <= $known_at
    QUALIFY row_number() OVER (PARTITION BY n.ticker, n.title ORDER BY n.published_at DESC) = 1
)
SELECT
    ticker, title, source, target, weight,
    CASE WHEN regexp_matches(url, '^https?://', 'i') THEN url END AS link
FROM stories
QUALIFY row_number() OVER (PARTITION BY ticker ORDER BY abs(weight) DESC, text_id) <= 2
ORDER BY ticker, abs(weight) DESC, text_id
