-- How the forecasts did, under the day whose cutoff first sees their labels.
SELECT
    known_on AS day,
    target,
    avg(rank_ic) FILTER (WHERE model = 'champion') AS rank_ic,
    avg(label_mean) FILTER (WHERE model = 'champion') AS label_mean,
    avg(label_square) FILTER (WHERE model = 'champion') AS label_square,
    avg(mse) FILTER (WHERE model = 'champion') AS error,
    avg(mse) FILTER (WHERE model IN ('zero', 'har')) AS baseline_error
FROM forecast_scores s
WHERE s.day BETWEEN $first AND $last AND known_on <= $last
GROUP BY 1, 2
ORDER BY 1, 2
