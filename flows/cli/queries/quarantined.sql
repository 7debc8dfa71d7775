SELECT kind, count(*) AS "rows", reason FROM quarantine GROUP BY ALL ORDER BY "rows" DESC, reason LIMIT 5;
