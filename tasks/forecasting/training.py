"""The training step: find out cheaply which targets are due, and only then load the models."""

from collections.abc import Sequence
from datetime import date

from duckdb import DuckDBPyConnection

from models.forecast.recipe import FEATURES_VERSION, TARGETS, horizon_of
from tasks.forecasting.days import latest_with_bars
from tasks.forecasting.settings import ForecastSettings
from tasks.moment import Moment, moment_for
from tasks.pool import Pool
from tasks.step import Outcome
from warehouse import registry
from warehouse.home import Home
from warehouse.store import Warehouse


def train(
    wh: Warehouse,
    settings: ForecastSettings,
    encoder: str,
    moment: Moment,
    force: bool = False,
    *,
    targets: Sequence[str] = TARGETS,
    pool: Pool | None = None,
) -> Outcome:
    """Refit the targets that are due, or with `force` all of them, and promote what passes."""
    with wh.read() as db:
        serving = {target: registry.champion(db, target, moment.day) for target in targets}
        moment = latest_with_bars(db, moment)
        due = {
            target: champion
            for target, champion in serving.items()
            if force or _is_due(db, wh.home, settings, champion, moment.day)
        }
    if not due:
        return Outcome("no forecaster is due")
    from tasks.forecasting.refit import refit

    return refit(wh, settings, encoder, moment, due, pool)


def rebuild(
    wh: Warehouse,
    settings: ForecastSettings,
    encoder: str,
    moment: Moment,
    damaged: Sequence[registry.Model],
    *,
    pool: Pool | None = None,
) -> Outcome:
    """Fit each model again at its own cutoff, so that it can serve the same days."""
    outcome = Outcome(f"{len(damaged)} fitted again")
    for model in damaged:
        with wh.read() as db:
            then = moment_for(db, moment.now, model.cutoff_day)
        same = settings.model_copy(update={"recipe": model.recipe})
        train(wh, same, model.encoder or encoder, then, True, targets=[model.target], pool=pool)
        outcome.problems.append(f"models/{model.model_id} was damaged, and is fitted again.")
    return outcome


def _is_due(
    db: DuckDBPyConnection,
    home: Home,
    settings: ForecastSettings,
    champion: registry.Model | None,
    day: date,
) -> bool:
    if champion is None or not registry.is_intact(home, champion):
        return True
    if registry.is_held(db, champion.target, day):
        return False
    return (
        champion.metrics["features"] != FEATURES_VERSION
        or champion.metrics["horizon"] != horizon_of(champion.target, settings.horizon)
        or registry.is_due(db, champion.target, day, settings.refit_days)
    )
