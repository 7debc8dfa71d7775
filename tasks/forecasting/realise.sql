UPDATE forecasts f
SET realised = l.value
FROM labels l
WHERE f.realised IS NULL
    AND (f.ticker, f.day, f.target, f.horizon) = (l.ticker, l.day, l.target, l.horizon)
    AND l.day IN (SELECT day FROM matured m WHERE (m.target, m.horizon) = (l.target, l.horizon));
