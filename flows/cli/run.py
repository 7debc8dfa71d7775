"""Commands that run the daily flow, once or unattended."""

from datetime import date

import click

from flows.cli.options import as_of_option, launch
from flows.cli.read import open_snapshot
from warehouse.home import Home

DAILY = "flows.daily:daily"


@click.command()
@as_of_option
def run(as_of: date | None) -> None:
    """Run the daily flow for the next trading day to open."""
    from flows import clock
    from flows.cli.summaries import print_day
    from flows.orchestration.launch import with_server
    from tasks.moment import moment_for

    started = clock.now()
    with with_server(Home.from_environment(), DAILY):
        launch(DAILY, as_of=as_of)
    with open_snapshot() as db:
        print_day(db, moment_for(db, started, as_of).day)


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=4200, show_default=True)
@click.option(
    "--gpu-worker/--no-gpu-worker",
    default=True,
    help="Whether this machine serves the gpu pool too. [default: it does]",
)
def up(port: int, gpu_worker: bool) -> None:
    """Start the Prefect server, workers and schedules, until stopped."""
    from flows.orchestration.up import up

    up(Home.from_environment(), port, gpu_worker=gpu_worker)


commands = [run, up]
