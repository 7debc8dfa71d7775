"""From a backtest's forecasts to its tables and verdicts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from models.evaluation import portfolios, scores
from models.evaluation.bootstrap import block_bootstrap
from models.evaluation.comparison import gain
from models.evaluation.verdict import Comparison, verdicts
from models.evaluation.walk import FoldResult
from models.forecast.labels import FEWEST_TO_RANK, labels, raw_return
from models.forecast.panel import Array, Panel
from models.forecast.recipe import Recipe, horizon_of

Results = Mapping[tuple[Recipe, str], Sequence[FoldResult]]


@dataclass
class Findings:
    """All that a backtest found for one target. Grids are [days of the backtest, tickers]."""

    target: str
    horizon: int
    forecasts: dict[str, Array]  # models, then baselines
    realised: Array
    scores: pd.DataFrame
    verdict: str = ""
    text_helps: bool = False
    gains: list[Comparison] = field(default_factory=list)
    tracks: dict[tuple[str, str], portfolios.Track] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)


def evaluate(
    panel: Panel, rows: slice, results: Results, horizon: int, cost: float
) -> list[Findings]:
    targets = list(dict.fromkeys(target for _, target in results))
    found = []
    for target in targets:
        folds = {made_by: each for (made_by, t), each in results.items() if t == target}
        found.append(_findings(panel, rows, target, horizon_of(target, horizon), folds))
        if target == "return":
            add_portfolios(found[-1], found[-1].forecasts, panel, rows, cost)
    judged = verdicts([comparison for each in found for comparison in each.gains], targets)
    for each in found:
        verdict = judged[each.target]
        each.verdict, each.text_helps = verdict.words, verdict.text_helps
        if each.target == "gap":
            each.verdict += " The gap is not tradable: it measures how well the news is read."
        if panel.member[rows].sum(axis=1).max() < FEWEST_TO_RANK:
            each.verdict += (
                f" With fewer than {FEWEST_TO_RANK} tickers nothing is demeaned and no rank IC is "
                "claimed."
            )
        if each.gains:
            table = [_gain_row(c, verdict.p_values[c.model]) for c in each.gains]
            each.tables = {"Gain over prices alone": pd.DataFrame(table)} | each.tables
    return found


def _findings(
    panel: Panel,
    rows: slice,
    target: str,
    horizon: int,
    folds: Mapping[Recipe, Sequence[FoldResult]],
) -> Findings:
    realised = labels(panel, target, horizon)[rows]
    models = {r.name: np.concatenate([f.forecasts for f in each]) for r, each in folds.items()}
    first = next(iter(folds.values()))
    baselines = {
        name: np.where(
            panel.member[rows], np.concatenate([f.baselines[name] for f in first]), np.nan
        )
        for name in first[0].baselines
    }
    errors = {name: scores.mean((values - realised) ** 2) for name, values in baselines.items()}
    abouts = {made_by.name: each[-1].about for made_by, each in folds.items()}
    table = [
        {"model": name}
        | _scores(values, realised, target, horizon, errors)
        | {"parameters": _parameters(abouts.get(name, {}))}
        for name, values in (models | baselines).items()
    ]
    table_frame = pd.DataFrame(table).dropna(axis="columns", how="all")
    found = Findings(target, horizon, models | baselines, realised, table_frame)
    names = {made_by: made_by.name for made_by in folds}
    for made_by, each in folds.items():
        if any(fold.about["encoder"] for fold in each):
            twin, values = names[made_by.without_text()], models[made_by.name]
            gained = gain(values, models[twin], realised, target, horizon)
            simplest = baselines["har" if target == "volatility" else "zero"]
            sound = gain(values, simplest, realised, target, horizon).interval.mean > 0
            is_control = made_by.variants == ("shuffled",)
            found.gains.append(Comparison(target, made_by.name, twin, gained, is_control, sound))
    pairs = [
        {"model": name} | {k.replace("_", " "): v for k, v in metrics.items() if k != "bin_edges"}
        for name, about in abouts.items()
        for part, metrics in about["metrics"].items()
        if part.startswith("siamese")
    ]
    if pairs:
        found.tables["Siamese pairs of later days, in the last fit"] = pd.DataFrame(pairs)
    return found


def _scores(
    values: Array, realised: Array, target: str, horizon: int, errors: Mapping[str, float]
) -> dict[str, float]:
    daily = scores.daily_rank_ic(values, realised)
    interval, error = block_bootstrap(daily, horizon), scores.mean((values - realised) ** 2)
    row = {"rank IC": interval.mean, "IC low": interval.low, "IC high": interval.high, "MSE": error}
    row |= {f"MSE / {name}": error / other if other else np.nan for name, other in errors.items()}
    if target != "volatility":
        row["direction"], row["MCC"] = scores.direction(values, realised)
    return row


def _parameters(about: Mapping[str, Any]) -> float:
    """Of the learners, unless one is a forest and has no such count."""
    parts = about.get("metrics", {})
    counts = [m["parameters"] for m in parts.values() if isinstance(m, dict) and "parameters" in m]
    return float(sum(counts)) if counts and "lightgbm" not in parts else np.nan


def _gain_row(comparison: Comparison, p_value: float) -> dict[str, object]:
    interval = comparison.gain.interval
    return {
        "model": comparison.model,
        "against": comparison.twin,
        "in": comparison.gain.measure,
        "gain": interval.mean,
        "gain low": interval.low,
        "gain high": interval.high,
        "adjusted p": p_value,
    }


def add_portfolios(
    found: Findings, signals: Mapping[str, Array], panel: Panel, rows: slice, cost: float
) -> None:
    """Trade each signal, over the days whose next open is known."""
    returns = raw_return(panel, 1)[rows]
    known = np.flatnonzero(np.isfinite(returns).any(axis=1))
    if not len(known):
        return
    held = slice(known[-1] + 1)
    rules = {"long-short": portfolios.long_short, "long-or-cash": portfolios.long_or_cash}
    for name, values in signals.items():
        for rule, weigh in rules.items():
            if (weights := weigh(values[held])).any():
                found.tracks[name, rule] = portfolios.trade(
                    weights, returns[held], cost, found.horizon
                )
    found.tracks["buy-and-hold", "long"] = portfolios.buy_and_hold(
        panel.member[rows], returns[held], cost
    )
    found.tables[f"Portfolios, after {cost:g} basis points a trade"] = pd.DataFrame(
        {"model": name, "portfolio": rule} | track.figures()
        for (name, rule), track in found.tracks.items()
    )
