"""Readings of what the models forecast, and of how well that turned out."""

from collections.abc import Iterator
from math import exp

import numpy as np
import pandas as pd

from models.drift import subjects
from models.drift.changes import MIN_REFERENCE_DAYS, Reading, level, level_reading

_TINY = 1e-12
_LARGEST_LOG_RATIO = 3.0  # with few tickers, one lucky day would outweigh a month


def read_forecasts(forecasts: pd.DataFrame, results: pd.DataFrame) -> Iterator[Reading]:
    """`forecasts` has day, target and value, a row for each ticker.

    `results` has a row for each target and the `day` on which a day's labels matured: rank_ic
    (null with too few tickers), label_mean, label_square, error and baseline_error (mean squares).
    """
    for target, made in forecasts.groupby("target"):
        name, watched = str(target), subjects.of_model(str(target))
        values = made.set_index("day")["value"]
        scored = results[results["target"] == target].set_index("day").drop(columns="target")
        scored = scored.astype(float)
        yield _level(watched.level, name, values, scored)
        yield level_reading(
            watched.spread,
            (values.groupby("day").std() + _TINY).apply(np.log),
            f"Spread of {name} forecasts",
            lambda value: f"{exp(value):.2g}",
            values - values.groupby("day").transform("mean"),
        )
        yield level_reading(
            watched.accuracy, scored["rank_ic"], f"Rank IC of {name}", "{:+.3f}".format
        )
        ratio = ((scored["error"] + _TINY) / (scored["baseline_error"] + _TINY)).apply(np.log)
        yield level_reading(
            watched.error,
            ratio.clip(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO),
            f"Squared error of {name} over the baseline's",
            lambda value: f"{exp(value):.2f}",
        )


def _level(
    subject: subjects.Subject, target: str, values: pd.Series, scored: pd.DataFrame
) -> Reading:
    now, usual = level(subject, values.groupby("day").mean())
    labels = scored.rolling(subject.reference, MIN_REFERENCE_DAYS).mean()
    deviation = (labels["label_square"] - labels["label_mean"] ** 2).clip(lower=_TINY) ** 0.5
    return Reading(
        subject,
        (now - usual) / deviation.reindex(now.index),
        values,
        lambda day: f"Mean {target} forecast: {now[day]:.3g}, usually {usual[day]:.3g}",
    )
