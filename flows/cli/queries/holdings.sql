SELECT 'prices' AS data, count(*) AS "rows", count(DISTINCT ticker) AS tickers, min(day) AS "from", max(day) AS "to" FROM prices
UNION ALL
SELECT 'news', count(*), count(DISTINCT ticker), min(day), max(day) FROM news
UNION ALL
SELECT 'posts', count(*), count(DISTINCT ticker), min(day), max(day) FROM posts
UNION ALL
SELECT 'forecasts', count(*), count(DISTINCT ticker), min(day), max(day) FROM forecasts;
