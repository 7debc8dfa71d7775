CREATE TEMP TABLE failed AS
SELECT batch FROM rejected JOIN sources USING (batch)
GROUP BY batch, rows_read, max_bad
HAVING count(*) > rows_read * max_bad;

-- When most of a file is wrong, its other rows may only look right.
INSERT INTO rejected
SELECT
    position,
    batch,
    row_number,
    'held back, since most rows of its batch are bad',
    coalesce(raw, json_merge_patch(
        to_json(sound), '{"batch": null, "position": null, "row_number": null}'
    ))
FROM sound SEMI JOIN failed USING (batch);
