"""Small price histories whose right values are easy to see."""

HEADER = "Date,Open,High,Low,Close,Adj Close,Volume\n"


def bars(days, price=100.0, dividends=1.0, volume=1000):
    """(day, open, high, low, close, adj_close, volume), with a close that rises 0.1% a day."""
    rows = []
    for number, day in enumerate(days):
        close = round(price * (1 + number / 1000), 6)
        rows.append((day, close, close * 1.01, close * 0.99, close, close * dividends, volume))
    return rows


def as_csv(rows):
    return HEADER + "".join(",".join(map(str, row)) + "\n" for row in rows)
