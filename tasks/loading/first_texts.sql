CREATE TEMP TABLE firsts AS
WITH keyed AS (SELECT position, batch, ticker, published_at, hash({key}) AS key FROM sound)
SELECT keyed.*, sessions.day
FROM keyed ASOF JOIN sessions ON published_at <= cutoff_at
QUALIFY row_number() OVER (PARTITION BY ticker, day, key ORDER BY published_at, position) = 1;

SET VARIABLE first_day = (SELECT min(day) FROM firsts);
SET VARIABLE last_day = (SELECT max(day) FROM firsts);

-- Texts that are new, and earlier copies of stored ones, which take their places.
CREATE TEMP TABLE arrivals AS
SELECT firsts.*, stored.rowid AS replaces
FROM firsts
LEFT JOIN (
    SELECT rowid, ticker, day, published_at, hash({key}) AS key
    FROM {table}
    WHERE day BETWEEN getvariable('first_day') AND getvariable('last_day')
) stored USING (ticker, day, key)
WHERE stored.rowid IS NULL OR firsts.published_at < stored.published_at;

CREATE TEMP TABLE replaced AS
SELECT position, stored.* FROM arrivals JOIN {table} stored ON stored.rowid = replaces;

DELETE FROM {table} WHERE rowid IN (SELECT replaces FROM arrivals);

INSERT INTO loaded SELECT batch, count(*) FROM arrivals WHERE replaces IS NULL GROUP BY batch;
