"""Filing a company's whole history under its latest symbol."""

from collections.abc import Sequence
from datetime import date

from duckdb import DuckDBPyConnection

from tasks.loading.jumps import find_jumps
from tasks.market import Rename
from warehouse.queries import scalar, sql

# For each table, in SQL: a row's date, what makes two rows of a day repeats, and which is kept.
TABLES = {
    "prices": {"dated_by": "day", "key": "0", "kept": "first_seen_at DESC"},
    "news": {"dated_by": "published_at", "key": "plain_title(title)", "kept": "published_at"},
    "posts": {
        "dated_by": "published_at",
        "key": "plain_title(text), author",
        "kept": "published_at",
    },
}


def latest_symbol(ticker: str, day: date, renames: Sequence[Rename]) -> str:
    """What the company that traded as `ticker` on `day` is called now."""
    for rename in sorted(renames, key=lambda rename: rename.day):
        if rename.old == ticker and day < rename.day:
            ticker = rename.new
    return ticker


def register_renames(db: DuckDBPyConnection, renames: Sequence[Rename]) -> None:
    """Make `renames`: from `since` until before `until`, `old` meant what is now `new`."""
    db.execute(
        "CREATE OR REPLACE TEMP TABLE renames (old VARCHAR, new VARCHAR, since DATE, until DATE)"
    )
    for rename in renames:
        # Vendors file all of a company's past under its present symbol, whoever had it before.
        if any(later.new == rename.old and later.day > rename.day for later in renames):
            continue
        earlier = [r.day for r in renames if r.old == rename.old and r.day < rename.day]
        new = latest_symbol(rename.new, rename.day, renames)
        since = max(earlier, default=date.min)
        db.execute("INSERT INTO renames VALUES (?, ?, ?, ?)", [rename.old, new, since, rename.day])


def rename_stored(db: DuckDBPyConnection, renames: Sequence[Rename]) -> list[str]:
    """Move rows that were stored before their rename was set. Forecasts keep their tickers."""
    register_renames(db, renames)
    moved = 0
    for table, names in TABLES.items():
        if count := scalar(db, sql(__file__, "rename").format(table=table, **names)):
            db.execute(sql(__file__, "collapse_renamed").format(table=table, **names))
            moved += count
    if not moved:
        return []
    find_jumps(db, sorted({symbol for rename in renames for symbol in (rename.old, rename.new)}))
    return [f"Moved {moved:,} stored rows to their companies' new symbols."]
