"""Which tickers the settings listed on which days."""

from collections.abc import Collection, Mapping
from datetime import date

from duckdb import DuckDBPyConnection

from warehouse.queries import scalar

EVERY_TICKER = "*"


def sync_universe(db: DuckDBPyConnection, tickers: Collection[str]) -> None:
    """Record a change to the list. It starts after the last final forecast, so none is undone."""
    wanted = set(tickers) or {EVERY_TICKER}
    rows = db.execute("SELECT ticker FROM internal.listed_tickers WHERE until_day IS NULL")
    listed = {ticker for (ticker,) in rows.fetchall()}
    if wanted == listed:
        return
    first_day = date.min
    if scalar(db, "SELECT count(*) FROM duckdb_tables() WHERE table_name = 'forecasts'"):
        first_day = scalar(db, "SELECT max(day) + 1 FROM forecasts WHERE NOT preview") or date.min
    db.execute(
        "UPDATE internal.listed_tickers SET until_day = ? "
        "WHERE until_day IS NULL AND list_contains(?::VARCHAR[], ticker)",
        [first_day, sorted(listed - wanted)],
    )
    db.execute(
        "INSERT INTO internal.listed_tickers SELECT unnest(?::VARCHAR[]), ?, NULL",
        [sorted(wanted - listed), first_day],
    )


def sync_delistings(db: DuckDBPyConnection, last_days: Mapping[str, date]) -> None:
    if dict(db.execute("FROM internal.delistings").fetchall()) != last_days:
        db.execute("DELETE FROM internal.delistings")
        for row in last_days.items():
            db.execute("INSERT INTO internal.delistings VALUES (?, ?)", row)
