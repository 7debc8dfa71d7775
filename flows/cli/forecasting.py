"""Commands that fit and test the forecasters."""

from datetime import date

import click

from flows.cli.options import as_of_option, launch

TARGET = click.Choice(["return", "volatility", "gap"])


@click.command()
@as_of_option
@click.option("--target", type=TARGET, help="Fit only this target.")
@click.option(
    "--model", help="Try this recipe, such as siamese+transformer, against the champion's."
)
@click.option("--if-due", is_flag=True, help="Leave champions that are not yet due alone.")
def train(as_of: date | None, target: str | None, model: str | None, if_due: bool) -> None:
    """Refit the forecasters, and promote those that pass their checks."""
    launch("flows.train:train", force=not if_due, as_of=as_of, target=target, model=model)


commands = [train]
