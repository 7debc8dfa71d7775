-- The first day that lacks features, or has a forecast that could still be realised.
SELECT least(
    $day,
    (
        SELECT min(day) FROM universe ANTI JOIN features USING (ticker, day)
        WHERE day BETWEEN $first AND $day
    ),
    (SELECT min(day) FROM forecasts WHERE realised IS NULL AND day BETWEEN $recent AND $day)
);
