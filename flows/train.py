"""Training the forecasters on their own."""

from datetime import date
from typing import Literal

from prefect import flow

from flows.gpu import gpu_pool
from flows.runtime import start_run
from models.forecast.recipe import TARGETS, recipe
from tasks.embedding.embed import embed
from tasks.embedding.vectors import current_encoder
from tasks.forecasting import training


@flow(name="train")
def train(
    force: bool = True,
    as_of: date | None = None,
    target: Literal["return", "volatility", "gap"] | None = None,
    model: str | None = None,
) -> object:
    """Refit the forecasters, and promote those that pass their checks.

    Args:
        force: Refit now, rather than only when a champion is due.
        as_of: Fit on what was known at this trading day's cutoff. Empty is all that is known.
        target: The one target to fit. Empty is all three.
        model: A recipe to try, such as siamese+transformer. Empty is that of the settings.
    """
    with start_run("train") as run:
        wh, settings = run.wh, run.settings.forecast
        if model:
            settings = settings.model_copy(update={"recipe": recipe(model).name})
        moment, pool = run.moment(as_of), gpu_pool(wh.home, run.settings.encoder)
        run.step("embed", embed, wh, run.settings.encoder, moment, pool=pool)
        encoder = current_encoder(wh, run.settings.encoder)
        targets = [target] if target else TARGETS
        run.step(
            "train",
            training.train,
            wh,
            settings,
            encoder,
            moment,
            force,
            targets=targets,
            pool=pool,
        )
        run.show_tables("train")
    return run.state()
