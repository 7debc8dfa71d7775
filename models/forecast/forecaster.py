"""A recipe, fitted for one target at one cutoff."""

import json
from dataclasses import asdict
from functools import partial
from typing import Any, Self

import numpy as np

from models.errors import UserError
from models.forecast import scaling
from models.forecast.baselines import fit_har
from models.forecast.features import BAR_MEMORY, Columns
from models.forecast.labels import labels
from models.forecast.learners import make_learner
from models.forecast.learners.base import Learner
from models.forecast.panel import Array, Panel
from models.forecast.recipe import FEATURES_VERSION, Recipe, Training, horizon_of, recipe
from models.forecast.requirements import require_history, text_shortfall
from models.forecast.state import State, nest, part
from models.forecast.targets import price_inputs, units
from models.forecast.variants import make_variant, text_network
from models.forecast.variants.base import Variant

CHECKED_DAYS = 21
WORST_ERROR = 1.5  # times that of forecasting no change


class Forecaster:
    """Live days, replays and backtests all go through `fit` and `predict`."""

    def __init__(self, made_by: Recipe, target: str, training: Training) -> None:
        self.recipe, self.target, self.training = made_by, target, training
        self.variants = {name: make_variant(name, target, training) for name in made_by.variants}
        self.learners = {name: make_learner(name, training) for name in made_by.learners}
        self.scaler: State = {}
        self.har = np.zeros(4)
        self.about: dict[str, Any] = {}

    @property
    def context(self) -> int:
        """Earlier days whose inputs a forecast reads."""
        return self.training.window - 1 if self.recipe.has_network else 0

    @property
    def story_memory(self) -> int:
        return self.context + max((v.memory for v in self.variants.values()), default=0)

    def fit(self, known: Panel) -> Self:
        """Learn from `known`, which must hold nothing from after the cutoff of its last day."""
        horizon, most = self.training.horizon, self.training.stories
        if len(known.stories) > most:
            known = known.once(most, partial(known.newest_stories, most, len(known.days)))
        wanted = units(known, self.target, horizon).learned(labels(known, self.target, horizon))
        require_history(known, wanted, self.target, horizon)
        note = text_shortfall(known) if self.variants else None
        if note:
            self.variants = {}
        columns = price_inputs(known, self.target)
        for variant in self.variants.values():
            columns |= variant.fit(known)
        inputs = scaling.stack(columns)
        self.scaler = scaling.fit_scaler(inputs[np.isfinite(wanted)])
        inputs = scaling.standardise(inputs, **self.scaler)
        for learner in self.learners.values():
            learner.fit(inputs, wanted, text_network(self.variants.values(), known))
        self.har = fit_har(known)
        self.about = {
            "cutoff_day": str(known.days[-1]),
            "features": FEATURES_VERSION,
            "inputs": list(columns),
            "encoder": known.texts.encoder if self.variants else None,
            "note": note,
            "fault": self._fault(known, inputs, wanted),
            "metrics": {
                "features": FEATURES_VERSION,
                "horizon": horizon_of(self.target, horizon),
                "examples": int(np.isfinite(wanted).sum()),
                "stories": len(known.stories) if self.variants else 0,
                **{
                    name: fitted.metrics for name, fitted in self._parts().items() if fitted.metrics
                },
            },
        }
        return self

    def predict(self, panel: Panel, start: int) -> Array:
        """Forecasts [days from row `start` on, tickers]; NaN outside the universe."""
        recent, start = self.recent(panel, start)
        return self.from_columns(recent, self.columns(recent, start), start)

    def recent(self, panel: Panel, start: int) -> tuple[Panel, int]:
        """The part of `panel` that forecasts from row `start` on read, and that row in it."""
        first = max(start - self.context - BAR_MEMORY, 0)
        oldest_story = start - first - self.story_memory
        return panel.once(
            (first, oldest_story),
            lambda: panel.rows(first, len(panel.days)).stories_from(oldest_story),
        ), start - first

    def columns(self, panel: Panel, start: int) -> Columns:
        """The inputs of forecasts from row `start` on, unless they are not those of the fit."""
        if self.variants and panel.texts.encoder != self.about["encoder"]:
            raise UserError(
                f"The {self.target} model reads vectors of {self.about['encoder']}, not of "
                f"{panel.texts.encoder}. Fit a new one with `newstape train`."
            )
        columns = price_inputs(panel, self.target)
        for variant in self.variants.values():
            columns |= variant.transform(panel.stories_from(start - self.context - variant.memory))
        if self.about["features"] != FEATURES_VERSION or self.about["inputs"] != list(columns):
            raise UserError(
                f"The {self.target} model was fitted on other features than this release of "
                "newstape builds. Fit a new one with `newstape train`."
            )
        return columns

    def from_columns(self, panel: Panel, columns: Columns, start: int) -> Array:
        first = 0 if self.recipe.has_network else start
        read = {name: values[first:] for name, values in columns.items()}
        inputs = scaling.standardise(scaling.stack(read), **self.scaler)
        learned = self._average(panel, inputs, start - first)
        values = units(panel, self.target, self.training.horizon).natural(learned)
        return np.where(panel.member[start:], values, np.nan)

    def _parts(self) -> dict[str, Variant | Learner]:
        return {**self.variants, **self.learners}

    def _average(self, panel: Panel, inputs: Array, start: int) -> Array:
        each = [
            x.predict(inputs, start, text_network(self.variants.values(), panel))
            for x in self.learners.values()
        ]
        average: Array = np.mean(each, axis=0)
        return average

    def _fault(self, known: Panel, inputs: Array, wanted: Array) -> str | None:
        """The sanity check: why this fit must not be promoted, if there is a reason."""
        start = np.flatnonzero(np.isfinite(wanted).any(axis=1))[-CHECKED_DAYS]
        forecasts, wanted = self._average(known, inputs, start), wanted[start:]
        if not np.isfinite(forecasts).all():
            return "its forecasts are not finite"
        if np.nanmean((forecasts - wanted) ** 2) > WORST_ERROR * np.nanmean(wanted**2) + 0.1:
            return f"on its last {CHECKED_DAYS} training days it is far worse than no forecast"
        return None

    def state(self) -> State:
        made = {
            "recipe": self.recipe.name,
            "target": self.target,
            "training": asdict(self.training),
        }
        state = {"about": np.array(json.dumps(self.about | made)), "har": self.har}
        for name, fitted in self._parts().items():
            state |= nest(name, fitted.state)
        return state | nest("scaler", self.scaler)

    @classmethod
    def from_state(cls, state: State) -> Self:
        about = json.loads(str(state["about"]))
        model = cls(recipe(about["recipe"]), about["target"], Training(**about["training"]))
        model.about, model.har, model.scaler = about, state["har"], part("scaler", state)
        if about["encoder"] is None:
            model.variants = {}
        for name, fitted in model._parts().items():
            fitted.state = part(name, state)
        return model
