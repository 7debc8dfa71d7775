"""What the commands share."""

import os
from datetime import date, datetime

import click

from warehouse.home import HOME_VARIABLE


class Day(click.ParamType):  # type: ignore[type-arg]
    name = "YYYY-MM-DD"

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> date:
        moment: datetime = click.DateTime(["%Y-%m-%d"]).convert(value, param, ctx)
        return moment.date()


DAY = Day()

as_of_option = click.option(
    "--as-of", type=DAY, help="Work as at this trading day's cutoff, seeing nothing later."
)


def _set_home(context: click.Context, option: click.Parameter, path: str | None) -> None:
    if path:
        os.environ[HOME_VARIABLE] = path


def accept_home(command: click.Command) -> None:
    """Give `command` and all below it --home. It travels in the environment, to workers too."""
    command.params.append(
        click.Option(
            ["--home"],
            metavar="FOLDER",
            expose_value=False,
            is_eager=True,
            callback=_set_home,
            help=f"The home folder. [default: ${HOME_VARIABLE}, or ~/.newstape]",
        )
    )
    for subcommand in getattr(command, "commands", {}).values():
        accept_home(subcommand)


def launch(entrypoint: str, /, **parameters: object) -> None:
    """Run the flow `module:name`: on the Prefect server if one is up, and directly if not."""
    from flows.orchestration.launch import run_flow

    run_flow(entrypoint, parameters)
