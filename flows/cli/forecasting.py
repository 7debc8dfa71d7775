"""Commands that fit and test the forecasters."""

from datetime import date

import click

from flows.cli.options import DAY, as_of_option, launch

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


@click.command()
@click.option("--from", "start", type=DAY, required=True, help="The first day to forecast.")
@click.option("--to", "end", type=DAY, help="The last. [default: the last day with prices]")
@click.option("--target", "targets", type=TARGET, multiple=True, help="[default: all three]")
@click.option(
    "--model",
    "models",
    multiple=True,
    help="A recipe: default, price-only, or a text variant (none, scalar, raw, attention, siamese, "
    "co-fine-tuned, shuffled, ...) + a learner (transformer, lstm, ridge, lightgbm). Repeat it to "
    "compare several.",
)
@click.option(
    "--protocol",
    type=click.Choice(["walk-forward", "paper"]),
    default="walk-forward",
    show_default=True,
    help="paper: scaled closes, with the days from --from split 80 to 20.",
)
@click.option("--refit-days", type=click.IntRange(min=1), help="[default: as in the settings]")
@click.option(
    "--audit", is_flag=True, help="Also rewrite the future, refit, and require no change."
)
def backtest(targets: tuple[str, ...], models: tuple[str, ...], **options: object) -> None:
    """Walk forward through past days, and say whether the text helps."""
    launch("flows.backtest:backtest", targets=list(targets), models=list(models), **options)


commands = [train, backtest]
