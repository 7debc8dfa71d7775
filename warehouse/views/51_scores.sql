CREATE OR REPLACE VIEW forecast_scores AS
WITH final AS (
    FROM forecasts WHERE realised IS NOT NULL AND NOT preview
),
entries AS (
    SELECT day, target, horizon, replayed, 'champion' AS model, value, realised FROM final
    UNION ALL
    SELECT f.day, f.target, f.horizon, f.replayed, b.baseline, b.value, f.realised
    FROM final f
    JOIN forecast_baselines b USING (ticker, day, target)
),
ranked AS (
    -- Twice the mean rank of a run of ties, which is what Spearman's correlation needs.
    SELECT
        *,
        rank() OVER by_value + count(*) OVER by_value AS value_rank,
        rank() OVER by_label + count(*) OVER by_label AS label_rank
    FROM entries
    WINDOW
        by_value AS (PARTITION BY day, target, horizon, replayed, model ORDER BY value),
        by_label AS (PARTITION BY day, target, horizon, replayed, model ORDER BY realised)
)
SELECT
    r.day,
    r.target,
    r.horizon,
    r.model,
    r.replayed,
    known.day AS known_on,
    count(*) AS tickers,
    CASE
        WHEN count(*) >= 20 AND min(value) < max(value) AND min(realised) < max(realised)
        THEN corr(value_rank, label_rank)
    END AS rank_ic,
    avg((value - realised) ** 2) AS mse,
    avg(realised) AS label_mean,
    avg(realised ** 2) AS label_square
FROM ranked r
JOIN sessions s ON s.day = r.day
JOIN sessions known
    ON known.ordinal = s.ordinal + 1 + CASE r.target WHEN 'return' THEN r.horizon ELSE 0 END
GROUP BY 1, 2, 3, 4, 5, 6;
COMMENT ON VIEW forecast_scores IS 'How each day''s final forecasts, and the baselines beside them, turned out.';
COMMENT ON COLUMN forecast_scores.day IS 'The trading day that was forecast.';
COMMENT ON COLUMN forecast_scores.target IS 'return, volatility or gap.';
COMMENT ON COLUMN forecast_scores.horizon IS 'As in forecasts.';
COMMENT ON COLUMN forecast_scores.model IS 'champion for the forecasts themselves, or the name of a baseline.';
COMMENT ON COLUMN forecast_scores.replayed IS 'Made after the open, so not part of the live track record.';
COMMENT ON COLUMN forecast_scores.known_on IS 'The trading day at whose cutoff the labels had matured.';
COMMENT ON COLUMN forecast_scores.tickers IS 'Number of tickers scored.';
COMMENT ON COLUMN forecast_scores.rank_ic IS 'Spearman correlation with the labels; null with fewer than 20 tickers or a constant forecast.';
COMMENT ON COLUMN forecast_scores.mse IS 'Mean squared error.';
COMMENT ON COLUMN forecast_scores.label_mean IS 'Mean of the labels.';
COMMENT ON COLUMN forecast_scores.label_square IS 'Mean square of the labels: the error of forecasting zero.';
