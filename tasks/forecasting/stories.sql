-- The stories of the universe, in the order that a panel keeps them.
SELECT day, ticker, text_id, published_at::TIMESTAMP AS published_at
FROM news
SEMI JOIN (SELECT ticker, day FROM universe WHERE day BETWEEN $first AND $last) USING (ticker, day)
WHERE day BETWEEN $first AND $last AND published_at <= $known_at
ORDER BY day, ticker, published_at, text_id;
