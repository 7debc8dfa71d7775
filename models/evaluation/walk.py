"""Purged walk-forward forecasts: each fold is fitted as a live run at its first cutoff would be."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from models.errors import UserError
from models.forecast.baselines import baselines
from models.forecast.forecaster import Forecaster
from models.forecast.panel import Array, Panel
from models.forecast.recipe import Recipe, Training, horizon_of
from models.forecast.state import State

Wanted = Sequence[tuple[Recipe, str]]
Fit = Callable[[Panel, Wanted, Training], list[Forecaster]]


@dataclass(frozen=True)
class FoldResult:
    """One recipe's forecasts of one target, [days of the fold, tickers]."""

    forecasts: Array
    baselines: dict[str, Array]
    about: dict[str, Any]

    def state(self) -> State:
        about = np.array(json.dumps(self.about | {"baselines": list(self.baselines)}))
        return {"forecasts": self.forecasts, "about": about, **self.baselines}

    @classmethod
    def from_state(cls, state: State) -> Self:
        about = json.loads(str(state["about"]))
        return cls(state["forecasts"], {name: state[name] for name in about["baselines"]}, about)


def folds(first: int, stop: int, every: int) -> list[range]:
    """The rows that each fit serves."""
    return [range(start, min(start + every, stop)) for start in range(first, stop, every)]


def fit_here(known: Panel, wanted: Wanted, training: Training) -> list[Forecaster]:
    return [Forecaster(made_by, target, training).fit(known) for made_by, target in wanted]


def forecast_fold(
    panel: Panel, so_far: Sequence[range], wanted: Wanted, training: Training, fit: Fit = fit_here
) -> list[FoldResult]:
    """Forecast the last of the folds `so_far`.

    A fit sees no bar from its fold's first day on, so a label that reaches into the fold does not
    exist for it: that is the purge. If it fails its sanity check, the last sound fit serves on.
    """
    sound: dict[int, Forecaster] = {}
    for fold in reversed(so_far):
        missing = [place for place in range(len(wanted)) if place not in sound]
        if not missing:
            break
        known = panel.at_cutoff(fold.start, training.history)
        fitted = fit(known, [wanted[place] for place in missing], training)
        for place, model in zip(missing, fitted, strict=True):
            if not model.about["fault"]:
                sound[place] = model
            elif fold == so_far[0]:
                raise UserError(
                    f"The {model.target} fit of {model.recipe.name} at {known.days[-1]} failed its "
                    f"sanity check: {model.about['fault']}. Start on another day."
                )
    start, seen = so_far[-1].start, panel.rows(0, so_far[-1].stop)
    return [_result(sound[place], seen, start) for place in range(len(wanted))]


def _result(model: Forecaster, panel: Panel, start: int) -> FoldResult:
    recent, row = model.recent(panel, start)
    horizon = horizon_of(model.target, model.training.horizon)
    others = baselines(recent, model.target, horizon, model.har)
    return FoldResult(
        model.predict(panel, start),
        {name: grid[row:] for name, grid in others.items()},
        model.about,
    )
