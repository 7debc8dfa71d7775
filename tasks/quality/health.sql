-- One row for each ticker, from what was known at the cutoff of $day.
WITH today AS (SELECT ordinal FROM sessions WHERE day = $day),
recent AS (
    SELECT day, (FROM today) - ordinal AS age
    FROM sessions
    WHERE day BETWEEN $first_day AND $day
),
of_bars AS (
    SELECT
        ticker,
        min(age) - 1 AS days_behind,
        max(age) - min(age) + 1 - count(DISTINCT day) AS missing_days,
        count(*) - count(DISTINCT day) AS repeats,
        count(*) FILTER (age <= 5) = 5 AND count(DISTINCT close) FILTER (age <= 5) = 1 AS frozen
    FROM prices JOIN recent USING (day)
    WHERE day >= $first_day AND day < $day
    GROUP BY ticker
),
of_news AS (
    SELECT
        ticker,
        min(age) AS days_without_news,
        count(*) FILTER (age < 5) AS stories,
        count(*) FILTER (age < 5) - count(DISTINCT (day, text_id)) FILTER (age < 5) AS repeats
    FROM news JOIN recent USING (day)
    WHERE day BETWEEN $first_day AND $day AND published_at <= $known_at
    GROUP BY ticker
),
future AS (
    SELECT ticker, count(*) AS rows
    FROM (
        SELECT ticker FROM prices WHERE day > $tomorrow::DATE
        UNION ALL SELECT ticker FROM news WHERE published_at > $tomorrow
        UNION ALL SELECT ticker FROM posts WHERE published_at > $tomorrow
    )
    GROUP BY ticker
),
followed AS (
    SELECT unnest($tickers::VARCHAR[]) AS ticker
    UNION
    SELECT ticker FROM of_bars WHERE len($tickers::VARCHAR[]) = 0 AND days_behind < 21
)
SELECT
    ticker,
    coalesce(days_behind, (SELECT max(age) FROM recent)) AS days_behind,
    coalesce(missing_days, 0) AS missing_days,
    NOT coalesce(frozen, false) AS price_moves,
    (
        SELECT count(*) FROM price_jumps j JOIN recent USING (day)
        WHERE j.ticker = followed.ticker AND age BETWEEN 1 AND 21
    ) AS jumps,
    coalesce(of_bars.repeats, 0) + coalesce(of_news.repeats, 0) AS repeats,
    coalesce(future.rows, 0) AS future_rows,
    coalesce(days_without_news, (SELECT max(age) FROM recent)) AS days_without_news,
    coalesce(stories, 0) AS stories
FROM followed
LEFT JOIN of_bars USING (ticker)
LEFT JOIN of_news USING (ticker)
LEFT JOIN future USING (ticker)
WHERE NOT list_contains($delisted::VARCHAR[], ticker)
ORDER BY ticker;
