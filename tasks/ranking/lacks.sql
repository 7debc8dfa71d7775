-- What each ranker went without on the days $1, for how many posts, and whether that is all.
WITH scores AS (
    SELECT ranker, lacks, count(*) AS posts, sum(count(*)) OVER (PARTITION BY ranker) AS scored
    FROM post_scores JOIN posts USING (post_id, ticker)
    WHERE metric = 'mpp' AND day IN $1 AND ranker <> 'rule'
    GROUP BY ranker, lacks
)
SELECT ranker, part, sum(posts) AS lacking, sum(posts) = scored
FROM (SELECT *, unnest(string_split(lacks, ', ')) AS part FROM scores)
GROUP BY ranker, part, scored
ORDER BY ranker <> 'default', ranker, lacking DESC, part
