-- The posts from $since on with an outcome known at $day, earlier prices, and scores for $metric.
WITH scores AS (
    PIVOT (SELECT post_id, ticker, ranker, score FROM post_scores WHERE metric = $metric)
    ON ranker IN ('default', 'rule', 'length', 'base-1', 'bayesdcm-2', 'multinomial-3')
    USING any_value(score)
), text_scores AS (
    SELECT post_id, ticker, round(sum(contribution), 9) AS "default, text only"
    FROM post_score_parts
    WHERE metric = $metric AND ranker = 'default' AND feature IN $text_features
    GROUP BY post_id, ticker
)
SELECT
    post_id, ticker, p.day, s.ordinal, f.volatility,
    stance_side(o.stance) AS side,
    if($metric = 'mpp', o.mpp, o.ml) AS outcome,
    m.recipe = 'learned' AS learned,
    scores.* EXCLUDE (post_id, ticker),
    "default, text only"
FROM posts p
JOIN sessions s USING (day)
JOIN post_outcomes o USING (post_id, ticker)
JOIN post_features f USING (post_id, ticker)
JOIN models m USING (model_id)
JOIN scores USING (post_id, ticker)
JOIN text_scores USING (post_id, ticker)
WHERE f.metric = $metric AND f.volatility IS NOT NULL AND p.day >= $since AND o.matured_on < $day
ORDER BY p.day, post_id, ticker
