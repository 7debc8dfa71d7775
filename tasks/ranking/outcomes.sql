-- MPP and ML of each post whose window was complete before $day. Stored outcomes are left alone,
-- except those of posts from $since on and those of another window length.
MERGE INTO post_outcomes stored
USING (
    WITH open_posts AS (
        SELECT
            p.post_id, p.ticker, s.ordinal,
            coalesce(p.stance, inferred.stance) AS stance,
            p.stance IS NULL AS stance_inferred
        FROM posts p
        JOIN sessions s USING (day)
        LEFT JOIN post_stances inferred USING (post_id, ticker)
        LEFT JOIN post_outcomes known USING (post_id, ticker)
        WHERE p.day < $day AND (known.window_days IS DISTINCT FROM $window OR p.day >= $since)
    ), past AS (
        SELECT * FROM bars WHERE day < $day AND ticker IN (SELECT ticker FROM open_posts)
    ), entries AS (
        -- A window is complete at the first bar on or after its last day, so a halt only delays it.
        SELECT e.ticker, e.ordinal, closing.day AS matured_on
        FROM (SELECT DISTINCT ticker, ordinal, ordinal + $window - 1 AS last FROM open_posts) e
        ASOF JOIN past closing ON closing.ticker = e.ticker AND e.last <= closing.ordinal
    ), extremes AS (
        SELECT
            e.ticker, e.ordinal, e.matured_on,
            any_value(b.open) FILTER (e.step = 0 AND b.volume IS DISTINCT FROM 0) AS entry,
            greatest(max(b.high) FILTER (b.volume IS DISTINCT FROM 0) / entry - 1, 0) AS rise,
            least(min(b.low) FILTER (b.volume IS DISTINCT FROM 0) / entry - 1, 0) AS fall
        FROM (SELECT *, unnest(range($window)) AS step FROM entries) e
        JOIN past b ON b.ticker = e.ticker AND b.ordinal = e.ordinal + e.step
        GROUP BY e.ticker, e.ordinal, e.matured_on
        HAVING entry IS NOT NULL AND NOT bool_or(b.jump AND e.step > 0)
    )
    SELECT
        post_id,
        ticker,
        round(if(stance = 'bullish', rise, 0 - fall), 10) AS mpp,
        round(if(stance = 'bullish', fall, 0 - rise), 10) AS ml,
        stance,
        stance_inferred,
        $window::INTEGER AS window_days,
        matured_on
    FROM open_posts
    JOIN extremes USING (ticker, ordinal)
    WHERE stance IS NOT NULL
) fresh
ON stored.post_id = fresh.post_id AND stored.ticker = fresh.ticker
WHEN MATCHED AND stored <> fresh THEN UPDATE
WHEN NOT MATCHED THEN INSERT
