"""A query's result as a table, CSV or JSON."""

import csv
import json
import math
import sys
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal

import duckdb
from duckdb import DuckDBPyConnection

from flows.console import say, show_table
from models.errors import UserError

TABLE_ROWS = 200
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "＝", "＋", "－", "＠")


def print_query(db: DuckDBPyConnection, query: str, form: str) -> None:
    try:
        if not db.extract_statements(query):
            raise UserError('The query is empty. Try `newstape sql "show tables"`.')
        db.execute(query)
        {"table": print_table, "csv": _print_csv, "json": _print_json}[form](db)
    except duckdb.Error as error:
        hint = " The snapshot only answers queries." if "read-only" in str(error) else ""
        raise UserError(f"{error}{hint}") from None


def print_table(result: DuckDBPyConnection) -> None:
    rows = result.fetchmany(TABLE_ROWS + 1)
    show_table(_columns(result), rows[:TABLE_ROWS])
    if len(rows) > TABLE_ROWS:
        say(f"These are the first {TABLE_ROWS} rows. --csv or --json gives all.", err=True)


def _print_csv(result: DuckDBPyConnection) -> None:
    writer = csv.writer(sys.stdout)
    writer.writerow(map(_inert, _columns(result)))
    writer.writerows(map(_inert, row) for row in _rows(result))


def _inert(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(value, str) and value.lstrip(" \n").startswith(FORMULA_STARTS):
        return f"'{value}"
    return value


def _print_json(result: DuckDBPyConnection) -> None:
    columns = _columns(result)
    if len(set(columns)) < len(columns):
        raise UserError("Two columns share a name, which JSON cannot hold. Rename one with AS.")
    sys.stdout.write("[")
    for number, row in enumerate(_rows(result)):
        record = json.dumps(_plain(dict(zip(columns, row, strict=True))), ensure_ascii=False)
        sys.stdout.write(f"{',' if number else ''}\n{record}")
    sys.stdout.write("\n]\n")


def _plain(value: object) -> object:
    match value:
        case None | int() | str():
            return value
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case dict():
            return {str(key): _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case date():
            return value.isoformat()
    return str(value)


def _columns(result: DuckDBPyConnection) -> list[str]:
    return [column[0] for column in result.description]


def _rows(result: DuckDBPyConnection) -> Iterator[Sequence[object]]:
    while rows := result.fetchmany(10_000):
        yield from rows
