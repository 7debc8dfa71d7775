"""The paired walk-forward comparison that a new recipe must win."""

from collections.abc import Callable, Mapping

import numpy as np

from models.evaluation.comparison import FEWEST_DAYS, SIGNIFICANCE, gain
from models.evaluation.walk import Fit, folds, forecast_fold
from models.forecast.labels import labels
from models.forecast.panel import Panel
from models.forecast.recipe import Recipe, Training, horizon_of
from models.forecast.requirements import first_fit_row


def challenge(
    known: Panel,
    challenger: Recipe,
    standing: Mapping[str, Recipe],
    training: Training,
    days: int,
    every: int,
    fit: Fit,
    advance: Callable[[int], object],
) -> dict[str, tuple[bool, str]]:
    """For each target: whether `challenger` beat its recipe over the last `days`, and in words."""
    stop = len(known.days) - 1
    first = max(stop - days, first_fit_row(known, training.horizon))
    if stop - first < FEWEST_DAYS:
        return dict.fromkeys(standing, (False, f"too little history to try {challenger.name}"))
    wanted = [(made_by, t) for t, old in standing.items() for made_by in (challenger, old)]
    walk, results = folds(first, stop, every), []
    for done, fold in enumerate(walk, 1):
        results.append(forecast_fold(known, walk[:done], wanted, training, fit))
        advance(len(fold))
    forecasts = [np.concatenate([r.forecasts for r in each]) for each in zip(*results, strict=True)]
    verdicts = {}
    for target, new, old in zip(standing, forecasts[::2], forecasts[1::2], strict=True):
        realised = labels(known, target, training.horizon)[first:stop]
        found = gain(new, old, realised, target, horizon_of(target, training.horizon))
        won = found.interval.p_value < SIGNIFICANCE
        verb = "beat" if won else "did not beat"
        words = (
            f"{challenger.name} {verb} {standing[target].name} over {stop - first} days: {found}"
        )
        verdicts[target] = won, words
    return verdicts
