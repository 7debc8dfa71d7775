"""Commands that read the snapshot. They take no lock and load no heavy library."""

import sys
from typing import TYPE_CHECKING

import click

from warehouse.home import Home

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def open_snapshot() -> "DuckDBPyConnection":
    from warehouse.store import Warehouse

    home = Home.from_environment()
    home.require()
    return Warehouse(home).snapshot()


@click.command()
@click.argument("query")
@click.option("--csv", "as_csv", is_flag=True, help="Every row as CSV, safe for spreadsheets.")
@click.option("--json", "as_json", is_flag=True, help="Every row as a JSON array, text unaltered.")
def sql(query: str, as_csv: bool, as_json: bool) -> None:
    """Run a query on the snapshot; - reads it from standard input."""
    from flows.cli.results import print_query

    if as_csv and as_json:
        raise click.UsageError("Choose one of --csv and --json.")
    with open_snapshot() as db:
        text = sys.stdin.read() if query == "-" else query
        print_query(db, text, "csv" if as_csv else "json" if as_json else "table")


@click.command()
def status() -> None:
    """Show what the warehouse holds, what is missing and how the last runs went."""
    from flows.cli.summaries import print_status

    with open_snapshot() as db:
        click.echo(f"Home: {Home.from_environment().root}")
        print_status(db)


commands = [sql, status]
