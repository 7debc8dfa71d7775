"""The backtest step."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

from models.errors import UserError
from models.evaluation import paper
from models.evaluation.audit import DAYS_EACH_SIDE, audit_recipes
from models.evaluation.findings import Findings, evaluate
from models.evaluation.walk import FoldResult, folds, forecast_fold
from models.forecast.jobs import pack
from models.forecast.panel import Panel
from models.forecast.recipe import FEATURES_VERSION, Recipe
from models.forecast.requirements import first_fit_row
from models.forecast.state import State, nest, part
from tasks.forecasting.backtests.checkpoints import Checkpoints
from tasks.forecasting.backtests.plan import Plan
from tasks.forecasting.backtests.record import record
from tasks.forecasting.backtests.texts import TextWindow
from tasks.forecasting.fitting import fit_on
from tasks.forecasting.panels import read_panel, require_join, with_texts
from tasks.forecasting.settings import ForecastSettings
from tasks.pool import Pool
from tasks.progress import progress
from tasks.step import Outcome
from warehouse.queries import scalar
from warehouse.store import Warehouse


def run_backtest(
    wh: Warehouse, settings: ForecastSettings, encoder: str, plan: Plan, *, pool: Pool | None = None
) -> Outcome:
    """Forecast, score, and leave rows in `backtests` and a report. The registry is not touched."""
    panel = _read(wh, settings, plan)
    backtest_id = _identify(panel, settings, encoder, plan)
    saved = Checkpoints(wh.home.cache / "backtests" / backtest_id)
    panel = replace(panel, texts=replace(panel.texts, encoder=encoder))
    texts = TextWindow(wh, panel, plan.recipes, settings)
    if plan.paper:
        panel = with_texts(wh, panel, encoder, plan.recipes, settings)
        rows = slice(paper.split_row(panel), len(panel.days))
        found, notes = _as_the_paper(panel, settings, plan, saved, pool)
    else:
        rows = _rows(panel, settings, plan)
        found, notes = _walk_forward(texts, rows, settings, plan, saved, pool)
    if saved.resumed:
        notes.append(f"Resumed: {saved.resumed} fits were kept from an interrupted run.")
    if plan.audit:
        notes.append(_audit(texts, rows, settings, plan, pool))
    outcome = record(wh, backtest_id, panel, rows, found, notes, settings, plan)
    saved.clear()
    return outcome


def _read(wh: Warehouse, settings: ForecastSettings, plan: Plan) -> Panel:
    with wh.read() as db:
        end = scalar(
            db,
            "SELECT max(day) FROM (SELECT day FROM sessions WHERE day >= ? ORDER BY day LIMIT ?)",
            [plan.last.day, 2 if plan.paper else settings.horizon + 2],
        )
        end = min(end, plan.newest.day)
        days = scalar(
            db, "SELECT count(*) FROM sessions WHERE day > ? AND day <= ?", [plan.first, end]
        )
    days += 0 if plan.paper else settings.history_days
    panel = read_panel(wh, end, plan.last.known_at, bar_days=days, story_days=days)
    if plan.reads_text:
        with wh.read() as db:
            require_join(db, panel, plan.last.known_at)
    if not plan.paper:
        return panel
    panel = panel.rows(0, len(panel.days) - 1)
    return panel.only(paper.TICKERS) if set(paper.TICKERS) <= set(panel.tickers) else panel


def _identify(panel: Panel, settings: ForecastSettings, encoder: str, plan: Plan) -> str:
    asked = (plan.first, plan.last.day, plan.targets, plan.recipes, plan.paper)
    digest = hashlib.sha256(repr((asked, settings, encoder, FEATURES_VERSION)).encode())
    for values in pack(panel).values():
        digest.update(values.tobytes())
    return f"{plan.first:%Y%m%d}-{plan.last.day:%Y%m%d}-{digest.hexdigest()[:8]}"


def _rows(panel: Panel, settings: ForecastSettings, plan: Plan) -> slice:
    first, last = np.searchsorted(
        panel.days, np.array([plan.first, plan.last.day], "datetime64[D]")
    )
    earliest = first_fit_row(panel, settings.horizon)
    if first < earliest:
        fix = f"Start on {panel.days[earliest]} or later" if earliest < len(panel.days) - 1 else ""
        raise UserError(
            f"There is too little history before {plan.first} to fit a model. "
            f"{fix or 'Import earlier prices'}."
        )
    return slice(int(first), int(last) + 1)


def _walk_forward(
    texts: TextWindow,
    rows: slice,
    settings: ForecastSettings,
    plan: Plan,
    saved: Checkpoints,
    pool: Pool | None,
) -> tuple[list[Findings], list[str]]:
    walk = folds(rows.start, rows.stop, settings.refit_days)

    def compute(made_by: Recipe, done: int) -> State:
        wanted = [(made_by, target) for target in plan.targets]
        panel = texts.serving(walk[done - 1])
        made = forecast_fold(panel, walk[:done], wanted, settings.training, partial(fit_on, pool))
        pairs = zip(plan.targets, made, strict=True)
        return {k: v for target, result in pairs for k, v in nest(target, result.state()).items()}

    results: defaultdict[tuple[Recipe, str], list[FoldResult]] = defaultdict(list)
    fallbacks: Counter[str] = Counter()
    with progress("backtest", len(walk) * len(plan.recipes)) as advance:
        for done in range(1, len(walk) + 1):
            for made_by in plan.recipes:
                state = saved.once(f"{made_by.name}-{done}", partial(compute, made_by, done))
                for target in plan.targets:
                    results[made_by, target].append(FoldResult.from_state(part(target, state)))
                fallbacks[made_by.name] += bool(results[made_by, target][-1].about["note"])
                advance(1)
    notes = [
        f"{name} had too little text in {count} of {len(walk)} fits, which read prices only."
        for name, count in fallbacks.items()
        if count
    ]
    return evaluate(texts.panel, rows, results, settings.horizon, settings.cost_bps), notes


def _as_the_paper(
    panel: Panel, settings: ForecastSettings, plan: Plan, saved: Checkpoints, pool: Pool | None
) -> tuple[list[Findings], list[str]]:
    recipes, notes = plan.recipes, []
    if not plan.chosen and np.isnan(panel.texts.sentiment).any():
        recipes = tuple(made_by for made_by in recipes if "scalar" not in made_by.variants)
        notes.append(f"No scalar variant: {panel.texts.encoder} has no sentiment head.")
    job = partial((pool or Pool()).run, "models.evaluation.paper:paper_job", pack(panel))
    training = vars(replace(settings.training, **paper.TRAINING))
    forecasts = {}
    with progress("backtest", len(recipes)) as advance:
        for name in (made_by.name for made_by in recipes):
            forecasts[name] = saved.once(name, partial(job, name=name, training=training))["values"]
            advance(1)
    return [paper.paper_findings(panel, forecasts, settings.cost_bps)], notes


def _audit(
    texts: TextWindow, rows: slice, settings: ForecastSettings, plan: Plan, pool: Pool | None
) -> str:
    row = min(rows.start + DAYS_EACH_SIDE, rows.stop - 1)
    panel = texts.serving(range(row - DAYS_EACH_SIDE, row + DAYS_EACH_SIDE))
    wanted = [(made_by, target) for made_by in plan.recipes for target in plan.targets]
    audits = audit_recipes(panel, row, wanted, settings.training, partial(fit_on, pool))
    what = f"With every price and text after the cutoff of {panel.days[row]} changed"
    for (made_by, target), result in zip(wanted, audits, strict=True):
        if not result.passed:
            raise UserError(
                f"The audit failed. {what}, {made_by.name}'s earlier {target} forecasts moved by "
                f"{result.change:.2g} standard deviations. Do not trust this model, and report it."
            )
    most = max(result.change for result in audits)
    by = f" by more than {most:.1g} standard deviations" if most else ""
    return f"The audit passed. {what} and earlier prices rescaled, no forecast up to it moved{by}."
