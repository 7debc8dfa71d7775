-- The site is part of the source, since one import or aggregator often mixes several feeds.
SELECT
    day,
    ticker,
    coalesce(
        nullif(concat_ws(' / ', source, nullif(regexp_extract(url, '//([^/?#]+)', 1), '')), ''),
        'unnamed'
    ) AS source,
    count(*) AS stories
FROM news
WHERE day BETWEEN $first AND $last
GROUP BY 1, 2, 3
ORDER BY 1, 2, 3
