-- The newest backtest of each target, of those that do not reach past the day.
SELECT target, text_helps, verdict, report, first_day, last_day
FROM backtest_verdicts
WHERE last_day <= $day
QUALIFY row_number() OVER (PARTITION BY target ORDER BY made_at DESC, backtest_id) = 1
ORDER BY list_position(['return', 'gap', 'volatility'], target)
