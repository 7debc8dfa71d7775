"""`newstape import`, `poll` and `backfill`."""

import sys
from typing import Any

import click

from flows.cli.options import DAY, launch
from flows.cli.ranking import import_commands

_FILES = (
    "PATH is a file (CSV, TSV, Parquet, JSON, JSON Lines or xlsx, also gzipped or zipped), a "
    "folder of them, or hf://datasets/OWNER/NAME/FILE."
)


def _mapping(context: click.Context, option: click.Parameter, pairs: list[str]) -> dict[str, str]:
    if any("=" not in pair for pair in pairs):
        raise click.BadParameter("write it as FIELD=NAME, such as title=Headline.")
    return dict(pair.split("=", 1) for pair in pairs)


def _option(*names: str, **settings: Any) -> click.Option:
    return click.Option(names, **settings)


def _import_command(kind: Any, purpose: str, *own: click.Option) -> click.Command:
    def callback(paths: tuple[str, ...], **options: Any) -> None:
        from flows.runtime import start_run
        from tasks.loading.importing import import_files

        with start_run(f"import {kind}") as run:
            run.step(
                "import", import_files, run.wh, kind, paths, run.settings.market, run.now, **options
            )
        sys.exit(1 if run.problems else 0)

    shared = [
        _option("--ticker", metavar="T", help="The ticker, for files with no ticker column."),
        _option("--timezone", metavar="TZ", help="The zone of times that name none, such as UTC."),
        _option(
            "--date-order", type=click.Choice(["mdy", "dmy", "ymd"]), help="How to read 01/02/2024."
        ),
        _option(
            "--column",
            "columns",
            metavar="FIELD=NAME",
            multiple=True,
            callback=_mapping,
            help="Read FIELD from the column NAME. May be repeated.",
        ),
        _option("--encoding", metavar="NAME", help="The text encoding, such as cp1252."),
        _option(
            "--max-bad",
            type=click.FloatRange(0, 1),
            default=0.5,
            show_default=True,
            help="A file with a larger share of bad rows loads nothing.",
        ),
    ]
    paths = click.Argument(["paths"], nargs=-1, required=True, metavar="PATH...")
    return click.Command(
        kind, callback=callback, params=[paths, *shared, *own], help=f"{purpose}\n\n{_FILES}"
    )


def _all_tickers() -> click.Option:
    return _option("--all-tickers", is_flag=True, help="Take all of FNSPID, not only the universe.")


def _exact_times() -> click.Option:
    return _option(
        "--exact-times", is_flag=True, help="Midnight is a real time, even where many rows have it."
    )


importing = click.Group(
    "import",
    help="Import files, through the same checks as a pull.",
    commands=[
        _import_command(
            "prices",
            "Import daily bars.",
            _option("--decimal", type=click.Choice(["point", "comma"]), help="The decimal mark."),
            _option(
                "--replace",
                is_flag=True,
                help="Drop the stored prices of the files' tickers first.",
            ),
            _all_tickers(),
        ),
        _import_command("news", "Import headlines and summaries.", _exact_times(), _all_tickers()),
        _import_command("posts", "Import investors' posts.", _exact_times()),
        *import_commands,
    ],
)


@click.command()
def poll() -> None:
    """Fetch what the sources have now, for the next run to load."""
    launch("flows.poll:poll")


@click.command()
@click.option("--from", "since", type=DAY, required=True, help="The first day to fetch.")
def backfill(since: object) -> None:
    """Fetch and load older prices and Alpaca news. If it is cut short, run it again."""
    launch("flows.backfill:backfill", since=since)


commands: list[click.Command] = [importing, poll, backfill]
