-- Of two different bars for one day, the one with less volume is the unfinished one.
INSERT INTO rejected
SELECT position, batch, row_number, 'a second, different bar for the day: ' || day, raw
FROM sound
QUALIFY [open, high, low, close] != first([open, high, low, close]) OVER (
    PARTITION BY batch, ticker, day ORDER BY volume DESC NULLS LAST, position DESC
);

INSERT INTO rejected
WITH steps AS (
    SELECT batch, ticker, day - lag(day) OVER (PARTITION BY batch, ticker ORDER BY day) AS days
    FROM sound
)
SELECT position, batch, row_number, 'the bars are weekly or monthly, not daily', raw
FROM sound
SEMI JOIN (
    SELECT batch, ticker FROM steps GROUP BY ALL HAVING count(*) >= 8 AND quantile(days, 0.1) >= 6
) coarse USING (batch, ticker);
