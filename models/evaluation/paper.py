"""The protocol of Jeong, Jung and Leung: scaled price levels, one split, and no baseline.

Levels are close to their last value, so persistence is shown beside every model.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from models.errors import UserError
from models.evaluation import scores
from models.evaluation.findings import Findings, add_portfolios
from models.forecast import scaling
from models.forecast.features import Columns
from models.forecast.grids import lag, ratio
from models.forecast.jobs import unpack
from models.forecast.learners import make_learner
from models.forecast.panel import Array, Panel
from models.forecast.recipe import Recipe, Training, recipe
from models.forecast.requirements import FEWEST_DAYS, text_shortfall
from models.forecast.state import State
from models.forecast.variants import make_variant, text_network

TICKERS = ("AAPL", "AMZN", "GOOG", "MSFT", "NVDA")
MODELS = (
    "none+lstm",
    "scalar+lstm",
    "none+transformer",
    "scalar+transformer",
    "raw+transformer",
    "attention+transformer",
    "siamese+transformer",
)
TARGET = "scaled close"
TRAINING_SHARE, DAYS_AHEAD = 0.8, 3
# A level is nearly its own last value, so no input may be dropped or shrunk.
TRAINING: dict[str, Any] = {"horizon": DAYS_AHEAD, "input_dropout": 0, "decay": 0.01}


def split_row(panel: Panel) -> int:
    split = int(len(panel.days) * TRAINING_SHARE)
    if split < FEWEST_DAYS + 2 * DAYS_AHEAD:
        raise UserError(
            f"The paper's protocol trains on the first 80% of the days from --from, which leaves "
            f"{split}. It needs {FEWEST_DAYS + 2 * DAYS_AHEAD}: give an earlier day."
        )
    return split


def scaled(values: Array, split: int) -> Array:
    """Min-max scaled for each stock on the rows before `split`."""
    low, high = np.fmin.reduce(values[:split]), np.fmax.reduce(values[:split])
    return ratio(values - low, np.where(high == low, 1, high - low))


def wanted_closes(panel: Panel, split: int) -> Array:
    """Row D's window ends with D-1's bar, so its target is the scaled close of D+2."""
    closes = lag(scaled(panel.close, split)[::-1], DAYS_AHEAD - 1)[::-1]
    return np.where(panel.member, closes, np.nan)


def paper_forecasts(panel: Panel, made_by: Recipe, training: Training) -> Array:
    """Forecasts of the last fifth of the panel's days, from one fit on the rest."""
    split = split_row(panel)
    known = panel.at_cutoff(split, split)
    if made_by.variants and (shortfall := text_shortfall(known)):
        raise UserError(f"{made_by.name} would be {shortfall}. Import more news.")
    wanted = wanted_closes(known, split)
    variants = [make_variant(name, "return", training) for name in made_by.variants]
    fitted: Columns = {k: v for variant in variants for k, v in variant.fit(known).items()}
    applied: Columns = {k: v for variant in variants for k, v in variant.transform(panel).items()}
    scaler = scaling.fit_scaler(scaling.stack(fitted)[np.isfinite(wanted)]) if fitted else {}

    def inputs(given: Panel, text: Columns) -> Array:
        names = ("open", "close", "volume")
        columns = {n: np.nan_to_num(lag(scaled(getattr(given, n), split))) for n in names}
        if text:
            columns["text"] = scaling.standardise(scaling.stack(text), **scaler)
        return scaling.stack(columns)

    forecasts = []
    for name in made_by.learners:
        learner = make_learner(name, training)
        learner.fit(inputs(known, fitted), wanted, text_network(variants, known))
        forecasts.append(
            learner.predict(inputs(panel, applied), split, text_network(variants, panel))
        )
    return np.where(panel.member[split:], np.mean(forecasts, axis=0), np.nan)


def paper_job(arrays: State, *, name: str, training: dict[str, int]) -> State:
    """`paper_forecasts` as a job of the `gpu` pool."""
    return {"values": paper_forecasts(unpack(arrays), recipe(name), Training(**training))}


def paper_findings(panel: Panel, forecasts: Mapping[str, Array], cost: float) -> Findings:
    split = split_row(panel)
    realised = wanted_closes(panel, split)[split:]
    last = np.where(panel.member, lag(scaled(panel.close, split)), np.nan)[split:]
    forecasts = {**forecasts, "persistence": last}
    spread = scores.mean((realised - scores.mean(realised)) ** 2)
    table = pd.DataFrame(
        {
            "model": name,
            "MSE": (error := scores.mean((values - realised) ** 2)),
            "MAE": scores.mean(abs(values - realised)),
            "R2": 1 - error / spread if spread else np.nan,
            "direction": scores.direction(values - last, realised - last)[0],
        }
        for name, values in forecasts.items()
    )
    best, repeat = table.iloc[table["MSE"][:-1].argmin()], table["MSE"].iloc[-1]
    verdict = (
        f"On {', '.join(panel.tickers) if len(panel.tickers) <= 10 else 'every ticker'}, "
        f"repeating the last close scores MSE {repeat:.4f}, and the best model, {best['model']}, "
        f"{best['MSE']:.4f}. One split of price levels cannot show that text helps: "
        "the walk-forward protocol tests that."
    )
    found = Findings(TARGET, DAYS_AHEAD, dict(forecasts), realised, table, verdict)
    signals = {name: values - last for name, values in forecasts.items()}
    add_portfolios(found, signals, panel, slice(split, None), cost)
    return found
