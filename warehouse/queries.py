"""SQL kept in files beside the code that runs it."""

from functools import cache
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection


@cache
def sql(beside: str, name: str) -> str:
    """The text of `name`.sql in the folder of the module whose `__file__` is `beside`."""
    return (Path(beside).parent / f"{name}.sql").read_text(encoding="utf-8")


def scalar(db: DuckDBPyConnection, query: str, parameters: object = None) -> Any:
    """The first value of the first row, or None if there is no row."""
    rows = db.execute(query, parameters).fetchall()
    return rows[0][0] if rows else None
