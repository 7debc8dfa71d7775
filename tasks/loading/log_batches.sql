INSERT INTO batches
SELECT getvariable('now'), $kind, *
FROM (
    SELECT
        unnest($origin) AS origin,
        unnest($read) AS read,
        unnest($loaded) AS loaded,
        unnest($repeats) AS repeats,
        unnest($quarantined) AS quarantined,
        unnest($skipped) AS skipped,
        unnest($failed) AS failed
) new
WHERE loaded > 0 OR NOT EXISTS (
    FROM batches old
    WHERE old.kind = $kind
        AND (old.origin, old.read, old.quarantined) = (new.origin, new.read, new.quarantined)
);
