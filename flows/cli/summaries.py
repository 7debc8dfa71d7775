"""What the snapshot holds, as a few short tables."""

from datetime import date

from duckdb import DuckDBPyConnection

from flows.console import say, show_table
from warehouse.queries import sql

STATUS = {
    "holdings": "Data",
    "missing": "Missing from the sources",
    "quarantined": "Quarantine, by commonest reason",
    "serving": "Champions",
    "alerts": "Latest drift alerts",
    "last_runs": "Latest runs",
}


def print_status(db: DuckDBPyConnection) -> None:
    for query, title in STATUS.items():
        _print(db, title, query)


def print_day(db: DuckDBPyConnection, day: date) -> None:
    _print(db, f"Forecasts for {day}, highest return first", "day_forecasts", day=day)
    _print(db, "Top posts, by maximal potential profit", "day_posts", day=day)


def _print(db: DuckDBPyConnection, title: str, query: str, **parameters: object) -> None:
    if rows := db.execute(sql(__file__, f"queries/{query}"), parameters).fetchall():
        say(f"\n{title}")
        show_table([column[0] for column in db.description], rows, widest=160)
