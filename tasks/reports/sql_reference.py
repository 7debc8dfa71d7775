"""Prints docs/sql-reference.md from the comments in a new warehouse."""

import tempfile
from itertools import groupby

from duckdb import DuckDBPyConnection

from warehouse.home import Home
from warehouse.queries import sql
from warehouse.store import Warehouse

_HEADING = """\
# SQL reference

The tables, views and macros of `warehouse.duckdb`. [SQL](sql.md) says how to connect, and has
recipes. This page is generated from the comments in the database by
`python -m tasks.reports.sql_reference > docs/sql-reference.md`.
"""
_MACROS = """
    SELECT function_name || '(' || array_to_string(parameters, ', ') || ')', comment
    FROM duckdb_functions() WHERE NOT internal AND comment IS NOT NULL ORDER BY function_name
"""


def reference(db: DuckDBPyConnection) -> str:
    """The page, as Markdown."""
    columns = db.execute(sql(__file__, "sql_reference")).fetchall()
    relations = [(key, list(rows)) for key, rows in groupby(columns, lambda row: row[:3])]
    lines = [_HEADING, " · ".join(f"[{name}](#{name})" for (name, _, _), _ in relations)]
    for (name, kind, about), rows in relations:
        lines += [f"\n## {name}\n\n{kind}. {about}\n", "| Column | Type | Meaning |", _rule(3)]
        lines += [f"| `{row[3]}` | {row[4]} | {_cell(row[5])} |" for row in rows]
    lines += ["\n## Macros\n", "| Macro | Gives |", _rule(2)]
    lines += [f"| `{call}` | {_cell(about)} |" for call, about in db.execute(_MACROS).fetchall()]
    return "\n".join(lines) + "\n"


def _rule(columns: int) -> str:
    return "| --- " * columns + "|"


def _cell(comment: str) -> str:
    return comment.replace("|", r"\|").replace("*", r"\*").replace("<", "&lt;")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Warehouse(Home(folder)).read() as connection:
        print(reference(connection), end="")
