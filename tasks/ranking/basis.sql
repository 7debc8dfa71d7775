-- Sums that change when data from before $day arrives late or is corrected.
SELECT
    (SELECT count(*) FROM news WHERE day < $day),
    (SELECT count(*) FROM prices WHERE day < $day),
    (SELECT [count(*), count(stance)] FROM posts WHERE day < $day),
    (
        SELECT [count(*), sum((mpp * 1e6)::BIGINT)]
        FROM post_outcomes
        WHERE matured_on < $day AND NOT stance_inferred
    )
