WITH relations AS (
    SELECT table_oid, 'Table' AS kind, comment FROM duckdb_tables()
    UNION ALL
    SELECT view_oid, 'View', comment FROM duckdb_views()
)
SELECT
    c.table_name,
    r.kind,
    coalesce(r.comment, ''),
    c.column_name,
    replace(c.data_type, 'TIMESTAMP WITH TIME ZONE', 'TIMESTAMPTZ'),
    coalesce(c.comment, '')
FROM duckdb_columns() c
JOIN relations r USING (table_oid)
WHERE c.schema_name = 'main' AND NOT c.internal
ORDER BY c.table_name, c.column_index
