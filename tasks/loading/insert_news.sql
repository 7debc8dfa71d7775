INSERT INTO news BY NAME
SELECT
    s.ticker,
    s.published_at,
    coalesce(if(r.title = s.title AND r.summary IS NOT DISTINCT FROM s.summary, r.first_seen_at, NULL), getvariable('now'))
        AS first_seen_at,
    a.day,
    s.title,
    s.summary,
    s.url,
    coalesce(s.source, sources.feed) AS source,
    text_id(story(s.title, s.summary)) AS text_id
FROM staged s
JOIN arrivals a USING (position)
JOIN sources ON sources.batch = s.batch
LEFT JOIN replaced r USING (position)
-- In order of time, so that a query for recent days skips the rest.
ORDER BY s.published_at, position;
