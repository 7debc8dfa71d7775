-- Pairs of posts from $since on, whose outcomes were known at $day and differ. Both are
-- from one month, so the answer does not lie in when they were written. No post is used twice.
WITH shuffled AS (
    SELECT
        p.post_id, p.ticker, p.text, p.translation, o.mpp, o.ml,
        date_trunc('month', p.day) AS month,
        md5(p.post_id || ' ' || p.ticker) AS lot,
        row_number() OVER (PARTITION BY month ORDER BY lot) - 1 AS place
    FROM posts p JOIN post_outcomes o USING (post_id, ticker)
    WHERE p.day >= $since AND o.matured_on < $day AND NOT o.stance_inferred
)
SELECT
    a.post_id || '/' || a.ticker AS pair_id,
    a.post_id AS post_id1, a.ticker AS ticker1, b.post_id AS post_id2, b.ticker AS ticker2,
    a.text AS post1, b.text AS post2, a.translation AS post1_en, b.translation AS post2_en,
    a.mpp AS mpp1, b.mpp AS mpp2, a.ml AS ml1, b.ml AS ml2,
    (a.mpp > b.mpp)::INTEGER AS mpp_label, (a.ml < b.ml)::INTEGER AS ml_label
FROM shuffled a JOIN shuffled b ON b.month = a.month AND b.place = a.place + 1
WHERE a.place % 2 = 0 AND a.mpp <> b.mpp AND a.ml <> b.ml AND a.text <> b.text
ORDER BY a.lot
