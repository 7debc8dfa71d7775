SELECT
    (SELECT max(day) FROM prices WHERE day < $day) AS last_bar,
    (SELECT count(DISTINCT failure) FROM checks WHERE suite = 'health' AND day = $day) AS checked,
    (SELECT count(*) FROM news WHERE day = $day AND published_at <= $known_at) AS stories,
    (SELECT count(*) FROM posts WHERE day = $day AND published_at <= $known_at) AS posts,
    EXISTS (
        FROM news WHERE day BETWEEN $day::DATE - 7 AND $day AND source LIKE 'generated-%'
    ) AS generated
