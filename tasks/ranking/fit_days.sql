-- The days on which the rankers are fitted: the first with posts in each block of $every trading
-- days and, while posts are few, each time that their number has grown fourfold. Only what came
-- before decides, so a replay, a backfill and a live run all fit on the same days.
WITH daily AS (
    SELECT day, count(*) AS today, sum(count(*)) OVER (ORDER BY day) - count(*) AS earlier
    FROM posts
    WHERE published_at <= $known_at
    GROUP BY day
), stages AS (
    SELECT
        day,
        ordinal // $every AS block,
        least(floor(log2(if(earlier >= $enough, earlier, earlier + today)) / 2), 5) AS size
    FROM daily JOIN sessions USING (day)
)
SELECT day
FROM stages
QUALIFY lag([block, size]) OVER (ORDER BY day) IS DISTINCT FROM [block, size]
ORDER BY day
