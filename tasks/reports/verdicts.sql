-- The newest backtest of each target, of those that do not reach past the day.
SELECT v.target, v.verdict, v.report, span.first_day, span.last_day
FROM backtest_verdicts v
JOIN (
    SELECT backtest_id, target, min(day) AS first_day, max(day) AS last_day
    FROM backtests
    GROUP BY backtest_id, target
) span USING (backtest_id, target)
WHERE span.last_day <= $day
QUALIFY row_number() OVER (PARTITION BY v.target ORDER BY v.made_at DESC, v.backtest_id DESC) = 1
ORDER BY list_position(['return', 'gap', 'volatility'], v.target)
