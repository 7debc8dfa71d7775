"""Telling errors of basis from real moves."""

from duckdb import DuckDBPyConnection

from warehouse.queries import sql


def find_jumps(db: DuckDBPyConnection, tickers: list[str]) -> list[str]:
    """Bring `price_jumps` up to date for these tickers, and describe the jumps that are new."""
    if not tickers:
        return []
    chosen = {"tickers": tickers}
    theirs = "FROM price_jumps WHERE list_contains($tickers, ticker)"
    before = set(db.execute(f"SELECT ticker, day {theirs}", chosen).fetchall())
    db.execute(f"DELETE {theirs}", chosen)
    db.execute(f"INSERT INTO price_jumps {sql(__file__, 'jumps')}", chosen)
    return [
        f"{ticker} opens at {ratio:.3g} times its last close on {day}: {reason}"
        for ticker, day, ratio, reason in db.execute(f"{theirs} ORDER BY ALL", chosen).fetchall()
        if (ticker, day) not in before
    ]
