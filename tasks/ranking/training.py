"""The step that refits the rankers."""

from models.erai.formulas import METRICS
from tasks.moment import Moment
from tasks.pool import Pool
from tasks.ranking.outcomes import update_outcomes
from tasks.ranking.schedule import Stretch, stretches
from tasks.ranking.settings import RankingSettings
from tasks.step import Outcome
from warehouse import registry
from warehouse.store import Warehouse


def train_rankers(
    wh: Warehouse,
    settings: RankingSettings,
    encoder: str,
    moment: Moment,
    force: bool = False,
    *,
    pool: Pool | None = None,
) -> Outcome:
    """Fits and promotes the rankers if they are due at `moment`; with `force`, at its cutoff."""
    with wh.read() as db:
        current = stretches(db, [moment.day], moment, settings.refit_days)
        if not current:
            return Outcome("There are no posts to fit rankers on.")
        stretch = Stretch(moment.day, moment.day, [moment.day]) if force else current[0]
        serving = {metric: registry.champion(db, metric, moment.day) for metric in METRICS}
        held = [metric for metric in METRICS if registry.is_held(db, metric, moment.day)]
    notes = [f"A rollback holds the {metric} ranker in place." for metric in held]
    if not force and all(
        model and (metric in held or model.cutoff_day >= stretch.fit_day)
        for metric, model in serving.items()
    ):
        return Outcome("No ranker is due.", notes=notes)

    from tasks.ranking.walk import Walk

    update_outcomes(wh, settings.window, moment.day)
    walk = Walk(wh, settings, encoder, moment, pool)
    walk.fit(stretch, force)
    with wh.read() as db:
        champions = [registry.champion(db, metric, moment.day) for metric in METRICS]
    names = " and ".join(f"{model.model_id} ({model.recipe})" for model in champions if model)
    return Outcome(
        f"Fitted the rankers at the cutoff of {stretch.start}. Serving: {names}.",
        notes=[*notes, *dict.fromkeys(walk.measurer.notes)],
        problems=walk.fitter.problems,
    )
