-- Changes when anything does that the forecast step reads for $day.
SELECT concat_ws(
    ' ',
    (SELECT bit_xor(hash(bars)) FROM bars WHERE day >= $first AND day < $day),
    (SELECT bit_xor(hash(ticker, day)) FROM universe WHERE day BETWEEN $first AND $day),
    (
        SELECT bit_xor(hash(ticker, text_id, published_at))
        FROM news
        WHERE day BETWEEN $first AND $day AND published_at <= $known_at
    )
);
