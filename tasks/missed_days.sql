SELECT day, day IN (SELECT day FROM universe WHERE day < $day) AS has_bars
FROM sessions
WHERE day < $day
    AND day >= (SELECT min(day) FROM runs WHERE command = $live)
    AND day > (
        SELECT coalesce(max(day), DATE '0001-01-01') FROM forecasts WHERE NOT preview AND day < $day
    )
ORDER BY day;
