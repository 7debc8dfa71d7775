-- The last year of results that were known at the cutoff.
SELECT day, target, model, replayed, horizon, round(rank_ic, 9) AS rank_ic, mse::FLOAT AS mse
FROM forecast_scores
WHERE day BETWEEN $day::DATE - 366 AND $day AND known_on <= $day
ORDER BY ALL
