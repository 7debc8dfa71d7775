"""The commands that show how things stand: drift and report."""

from datetime import date

import click

from flows.cli.options import DAY, as_of_option, launch


@click.command()
@as_of_option
@click.option(
    "--from", "since", type=DAY, help="Score every day from this one on, and list alerts."
)
def drift(as_of: date | None, since: date | None) -> None:
    """Check feeds, the market and the models for drift."""
    launch("flows.drift:drift", as_of=as_of, since=since)


@click.command()
@click.option("--day", "--as-of", type=DAY, help="The day's report. [default: the latest]")
@click.option("--no-open", is_flag=True, help="Only print the path.")
def report(day: date | None, no_open: bool) -> None:
    """Open the morning report in a browser, and print its path."""
    import webbrowser

    from tasks.reports.archive import find_report
    from warehouse.home import Home

    path = find_report(Home.from_environment(), day)
    click.echo(path)
    if not no_open and not webbrowser.open(path.as_uri()):
        click.echo("Found no browser to open it in.", err=True)


commands: list[click.Command] = [drift, report]
