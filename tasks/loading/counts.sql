SELECT
    batch,
    (SELECT coalesce(sum(rows), 0) FROM loaded WHERE loaded.batch = sources.batch),
    (SELECT count(*) FROM rejected WHERE rejected.batch = sources.batch),
    batch IN (SELECT batch FROM failed)
FROM sources;
