"""Fitting the due targets, and deciding what serves."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from models.errors import UserError
from models.evaluation.challenge import challenge
from models.forecast.forecaster import Forecaster
from models.forecast.recipe import Recipe, recipe
from models.forecast.state import write_state
from tasks.forecasting.fitting import fit_on
from tasks.forecasting.panels import read_panel, require_join, with_texts
from tasks.forecasting.settings import ForecastSettings
from tasks.forecasting.siamese import project_texts
from tasks.moment import Moment
from tasks.pool import Pool
from tasks.progress import progress
from tasks.step import Outcome
from warehouse import registry
from warehouse.store import Warehouse


def refit(
    wh: Warehouse,
    settings: ForecastSettings,
    encoder: str,
    moment: Moment,
    champions: Mapping[str, registry.Model | None],
    pool: Pool | None,
) -> Outcome:
    """Refit each champion's recipe. The recipe of the settings, if another, must beat it."""
    fitted, losers, notes = _fit(wh, settings, encoder, moment, champions, pool)
    outcome = Outcome("", notes=notes)
    rows = []
    for model in fitted:
        fault, note = model.about["fault"], model.about["note"]
        lost = losers.get((model.recipe, model.target))
        if fault and not lost and champions[model.target] is None:
            raise UserError(
                f"The first {model.target} model failed its sanity check: {fault}. Look for bad "
                "prices with `newstape status`, or choose another recipe."
            )
        refusal = lost or fault
        saved = registry.save(
            wh.home,
            partial(write_state, model.state()),
            target=model.target,
            recipe=model.recipe.name,
            cutoff_day=moment.day,
            encoder=model.about["encoder"],
            metrics=model.about["metrics"],
            note="; ".join(filter(None, [note, refusal and f"not promoted: {refusal}"])) or None,
        )
        with wh.write("registering a forecaster") as db:
            registry.register(db, saved, moment.now)
            promoted = not refusal and registry.promote_trained(db, saved, moment.now)
        if fault and not lost:
            outcome.problems.append(f"{saved.model_id} was not promoted: {fault}.")
        elif not refusal and not promoted:
            outcome.notes.append(f"{saved.model_id} was not promoted: a rollback holds.")
        if note and (sentence := f"The models are {note}.") not in outcome.notes:
            outcome.notes.append(sentence)
        examples = model.about["metrics"]["examples"]
        rows.append((saved.model_id, saved.recipe, examples, "yes" if promoted else "no"))
    project_texts(wh, moment.now)
    table = pd.DataFrame(rows, columns=["model", "recipe", "examples", "promoted"])
    outcome.tables["forecasters"] = table
    promotions = (table["promoted"] == "yes").sum()
    outcome.summary = f"{len(table)} fitted at the cutoff of {moment.day}, {promotions} promoted"
    return outcome


def _fit(
    wh: Warehouse,
    settings: ForecastSettings,
    encoder: str,
    moment: Moment,
    champions: Mapping[str, registry.Model | None],
    pool: Pool | None,
) -> tuple[list[Forecaster], dict[tuple[Recipe, str], str], list[str]]:
    """The fits, why some must not serve, and notes. The panel is freed when it returns."""
    chosen = recipe(settings.recipe)
    standing = {target: recipe(old.recipe) if old else chosen for target, old in champions.items()}
    contested = {target: old for target, old in standing.items() if old != chosen}
    days = settings.history_days + (settings.comparison_days if contested else 0)
    panel = read_panel(wh, moment.day, moment.known_at, bar_days=days, story_days=days)
    if chosen.variants:
        with wh.read() as db:
            require_join(db, panel, moment.known_at)
    first_fit = len(panel.days) - 1 - (settings.comparison_days if contested else 0)
    panel = panel.newest_stories(settings.history_stories, first_fit)
    panel = with_texts(wh, panel, encoder, [chosen, *standing.values()], settings)
    fit = partial(fit_on, pool)

    wanted = [(chosen, target) for target in champions]
    losers, notes = {}, []
    if contested:
        with progress("comparing recipes", settings.comparison_days) as advance:
            spans = settings.comparison_days, settings.refit_days
            results = challenge(panel, chosen, contested, settings.training, *spans, fit, advance)
        for target, (won, words) in results.items():
            notes.append(f"{target}: {words}.")
            if not won:
                losers[chosen, target] = words
                wanted.append((contested[target], target))
    return fit(panel, wanted, settings.training), losers, notes
