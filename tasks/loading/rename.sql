UPDATE {table} SET ticker = r.new
FROM renames r
WHERE ticker = r.old AND {dated_by} >= r.since AND {dated_by} < r.until;
