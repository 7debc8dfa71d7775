-- The posts in `chosen`, each with what was known at the cutoff of its day.
WITH moves AS (
    SELECT
        ticker, day, ordinal, volume IS DISTINCT FROM 0 AS traded,
        greatest(ln(high / low), 0.001) AS range,
        if(jump, NULL, ln(close / lag(close) OVER (PARTITION BY ticker ORDER BY ordinal))) AS move
    FROM bars
    WHERE ordinal BETWEEN (SELECT min(ordinal) - 300 FROM chosen) AND (SELECT max(ordinal) FROM chosen)
), market AS (
    SELECT ordinal, avg(avg(range)) OVER (ORDER BY ordinal RANGE 19 PRECEDING) AS market_range
    FROM moves
    WHERE traded
    GROUP BY ordinal
), stocks AS (
    SELECT
        ticker, ordinal,
        count(*) OVER last_year AS bars,
        avg(range) OVER last_week AS range_week,
        avg(range) OVER last_month AS range_month,
        avg(range) OVER last_year AS range_year,
        sum(move) OVER last_month / range_month / sqrt(20) AS run_month,
        sum(move) OVER last_year / range_year / sqrt(250) AS run_year
    FROM moves
    WHERE traded AND ticker IN (SELECT ticker FROM chosen)
    WINDOW
        last_week AS (PARTITION BY ticker ORDER BY ordinal RANGE 4 PRECEDING),
        last_month AS (PARTITION BY ticker ORDER BY ordinal RANGE 19 PRECEDING),
        last_year AS (PARTITION BY ticker ORDER BY ordinal RANGE 249 PRECEDING)
), states AS (
    SELECT
        c.ticker, c.ordinal,
        ln(range_month / 0.03) AS volatility,
        ln(range_week / range_month) AS volatility_week,
        ln(range_year / range_month) AS volatility_year,
        ln(market_range / 0.03) AS market_volatility,
        run_month, run_year
    FROM (SELECT DISTINCT ticker, ordinal FROM chosen) c
    ASOF JOIN stocks s ON s.ticker = c.ticker AND c.ordinal > s.ordinal
    JOIN market ON market.ordinal = s.ordinal
    WHERE s.bars >= 10 AND c.ordinal - s.ordinal <= 10
), crowds AS (
    SELECT ticker, ordinal, sum(net) OVER before / (sum(declared) OVER before + 10) AS crowd
    FROM (
        SELECT ticker, ordinal, sum(stance_side(stance)) AS net, count(stance) AS declared
        FROM posts JOIN sessions USING (day)
        WHERE ordinal >= (SELECT min(ordinal) - 20 FROM chosen)
        GROUP BY ticker, ordinal
    )
    WINDOW before AS (PARTITION BY ticker ORDER BY ordinal RANGE BETWEEN 20 PRECEDING AND 1 PRECEDING)
), calls AS (
    SELECT DISTINCT p.author, p.ticker, p.day, o.matured_on, (o.mpp + o.ml) / (o.mpp - o.ml) AS merit
    FROM posts p JOIN post_outcomes o USING (post_id, ticker, stance)
    WHERE p.author IN (SELECT author FROM chosen) AND o.mpp > o.ml
), records AS (
    SELECT author, matured_on, sum(sum(merit)) OVER so_far / (sum(count(*)) OVER so_far + 5) AS record
    FROM calls
    GROUP BY author, matured_on
    WINDOW so_far AS (PARTITION BY author ORDER BY matured_on)
)
SELECT
    c.id, c.post_id, c.ticker, c.day, c.ordinal, c.text, c.translation, c.text_id,
    stance_side(c.stance) AS side,
    bar.day AS bars_through,
    round(COLUMNS('volatility|run_'), 8),
    coalesce(crowds.crowd, 0) AS crowd,
    round(records.record, 8) AS author_record
FROM chosen c
LEFT JOIN states ON states.ticker = c.ticker AND states.ordinal = c.ordinal
LEFT JOIN crowds ON crowds.ticker = c.ticker AND crowds.ordinal = c.ordinal
ASOF LEFT JOIN prices bar ON bar.ticker = c.ticker AND c.day > bar.day
ASOF LEFT JOIN records ON records.author = c.author AND c.day > records.matured_on
ORDER BY c.published_at, c.post_id, c.ticker
