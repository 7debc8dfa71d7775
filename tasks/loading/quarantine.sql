INSERT INTO quarantine
SELECT $kind, origin, row_number, reason, raw, getvariable('now')
FROM (
    SELECT origin, row_number, reason, raw::JSON AS raw, position
    FROM rejected JOIN sources USING (batch)
) new
ANTI JOIN (FROM quarantine WHERE kind = $kind) old USING (origin, reason, raw)
ORDER BY position;
