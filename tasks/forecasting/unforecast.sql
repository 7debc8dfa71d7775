-- The tickers of the day that have no final forecast of this target.
SELECT ticker
FROM universe
ANTI JOIN (
    SELECT ticker FROM forecasts
    WHERE day = $day AND target = $target AND horizon = $horizon AND NOT preview
) USING (ticker)
WHERE day = $day;
