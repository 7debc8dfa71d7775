"""A backtest of the forecasters."""

from datetime import date
from typing import Literal

from prefect import flow

from flows.gpu import gpu_pool
from flows.runtime import start_run
from tasks.embedding.embed import embed
from tasks.embedding.vectors import current_encoder
from tasks.forecasting.backtests.plan import plan_backtest
from tasks.forecasting.backtests.run import run_backtest


@flow(name="backtest")
def backtest(
    start: date,
    end: date | None = None,
    targets: list[Literal["return", "volatility", "gap"]] | None = None,
    models: list[str] | None = None,
    protocol: Literal["walk-forward", "paper"] = "walk-forward",
    refit_days: int | None = None,
    audit: bool = False,
) -> object:
    """Forecast past days as they would have been, score them, and say whether the text helps.

    Args:
        start: The first day to forecast.
        end: The last day to forecast. Empty is the last day with prices.
        targets: What to forecast. Empty is all three targets.
        models: Recipes to compare, such as siamese+transformer. Empty is the default recipe.
        protocol: Purged walk-forward folds, or the paper's one split of scaled closes.
        refit_days: Trading days between refits. Empty is as in the settings.
        audit: Also rewrite all that follows a cutoff, refit, and require the same forecasts.
    """
    with start_run("backtest") as run:
        wh, settings = run.wh, run.settings.forecast
        if refit_days is not None:
            settings = settings.model_validate(settings.model_dump() | {"refit_days": refit_days})
        paper = protocol == "paper"
        plan = plan_backtest(
            wh, run.moment(), start, end, targets or (), models or (), paper, audit
        )
        pool, encoder = gpu_pool(wh.home, run.settings.encoder), ""
        if plan.reads_text:
            run.step("embed", embed, wh, run.settings.encoder, plan.last, pool=pool)
            encoder = current_encoder(wh, run.settings.encoder)
        run.step("backtest", run_backtest, wh, settings, encoder, plan, pool=pool)
        run.show_tables("backtest", most=100)
    return run.state()
