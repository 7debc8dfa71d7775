INSERT INTO posts BY NAME
WITH new AS (
    SELECT
        s.* EXCLUDE (post_id),
        a.day,
        sources.feed,
        text_id(s.text) AS text_id,
        md5(concat_ws('|', s.author, epoch_us(s.published_at), s.text))[:16] AS digest,
        coalesce(s.post_id, digest) AS given_id,
        r.post_id AS kept_id,
        if(r.text = s.text, r.first_seen_at, NULL) AS seen_at
    FROM staged s
    JOIN arrivals a USING (position)
    JOIN sources ON sources.batch = s.batch
    LEFT JOIN replaced r USING (position)
),
-- Two files may both count from 1. An id belongs to the first post that came with it.
owners AS (
    SELECT given_id, arg_min((published_at, text_id), position) AS owner
    FROM (
        SELECT given_id, published_at, text_id, position FROM new
        UNION ALL
        SELECT post_id, published_at, text_id, -1 FROM posts
        WHERE post_id IN (SELECT given_id FROM new)
    )
    GROUP BY given_id
),
named AS (
    SELECT
        *,
        owner = (published_at, text_id)
            AND row_number() OVER (PARTITION BY given_id, ticker ORDER BY position) = 1 AS owns
    FROM new JOIN owners USING (given_id)
)
SELECT
    coalesce(kept_id, if(owns, given_id, given_id || '-' || digest[:8])) AS post_id,
    ticker,
    published_at,
    coalesce(seen_at, getvariable('now')) AS first_seen_at,
    day,
    author,
    stance,
    text,
    translation,
    feed AS source,
    text_id
FROM named
ORDER BY published_at, position;
