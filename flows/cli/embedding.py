"""The commands over vectors: embed and similar."""

from datetime import date

import click

from flows.cli.options import as_of_option, launch


@click.command()
@as_of_option
def embed(as_of: date | None) -> None:
    """Encode the texts that have no vector yet."""
    launch("flows.embed:embed", as_of=as_of)


@click.command()
@click.argument("text")
@click.option(
    "-n", "--top", type=click.IntRange(1, 1000), default=10, show_default=True, help="Stories."
)
@as_of_option
def similar(text: str, top: int, as_of: date | None) -> None:
    """Find the past stories nearest to TEXT, and what the price did next."""
    from flows import clock
    from flows.console import say, show_table
    from tasks.embedding import search
    from tasks.moment import moment_for
    from warehouse.home import Home
    from warehouse.store import Warehouse

    home = Home.from_environment()
    home.require()
    with Warehouse(home).snapshot() as db:
        before = moment_for(db, clock.now(), as_of).cutoff if as_of else None
        rows = search.similar(db, home, text, top, before)
    if not rows:
        say("No encoded story had been published by then." if as_of else "There are no stories.")
        return
    show_table(
        search.COLUMNS,
        [
            (f"{score:.3f}", day, ticker, *(m if m is None else f"{m:+.2%}" for m in moves), title)
            for score, day, ticker, *moves, title in rows
        ],
    )
    say("\nLog returns: the gap into the day's open, then from that open to 1 and 5 opens later.")


commands: list[click.Command] = [embed, similar]
