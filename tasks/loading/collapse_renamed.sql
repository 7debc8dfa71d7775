DELETE FROM {table} WHERE rowid IN (
    SELECT rowid FROM {table}
    WHERE ticker IN (SELECT new FROM renames)
    QUALIFY row_number() OVER (PARTITION BY ticker, day, hash({key}) ORDER BY {kept}, rowid) > 1
);
