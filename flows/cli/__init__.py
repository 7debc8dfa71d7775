"""The `newstape` command. Each command imports what it needs only when it runs."""

import errno
import io
import logging
import sys
from importlib import import_module

import click

from flows.cli.options import accept_home
from models.errors import UserError
from warehouse.errors import WarehouseError

COMMAND_MODULES = (
    "home",
    "importing",
    "run",
    "embedding",
    "forecasting",
    "ranking",
    "monitoring",
    "registry",
    "read",
)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="newstape")
def newstape() -> None:
    """Point-in-time stock forecasts and post rankings from news. Start with `newstape demo`."""


for module in COMMAND_MODULES:
    for command in import_module(f"flows.cli.{module}").commands:
        newstape.add_command(command)
accept_home(newstape)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # whatever the locale, as under cron
    logging.getLogger("warehouse").addHandler(logging.StreamHandler())
    try:
        newstape(prog_name="newstape")
    except Exception as error:
        message = _plain_message(error)
        if message is None:
            raise
        from flows.console import say

        say(f"Error: {message}", err=True)
        sys.exit(1)


def _plain_message(error: Exception) -> str | None:
    """The message for a fault that is the user's or the machine's, and not newstape's."""
    if isinstance(error, UserError | WarehouseError):
        return str(error)
    if "No space left on device" in str(error) or getattr(error, "errno", None) == errno.EDQUOT:
        return "The disk is full. Free some space and run the command again; no data was lost."
    if isinstance(error, PermissionError | NotADirectoryError | FileExistsError):
        return f"{error.strerror}: {error.filename}. Check that path and its permissions."
    return None
