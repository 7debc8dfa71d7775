CREATE TEMP VIEW staged AS
SELECT s.* REPLACE (coalesce(r.new, s.ticker) AS ticker)
FROM read_parquet(getvariable('files')) s
SEMI JOIN sources USING (batch)
LEFT JOIN renames r ON r.old = s.ticker AND {dated_by} >= r.since AND {dated_by} < r.until;

CREATE TEMP TABLE rejected AS
SELECT position, batch, row_number, reason, raw FROM staged WHERE reason IS NOT NULL;

CREATE TEMP VIEW sound AS FROM staged ANTI JOIN rejected USING (position);

CREATE TEMP TABLE loaded (batch BIGINT, rows BIGINT);
