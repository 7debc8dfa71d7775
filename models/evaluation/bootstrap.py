"""Intervals for the mean of a daily series whose days are not independent."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

DRAWS = 4000


@dataclass(frozen=True)
class Interval:
    """A mean, its 95% interval, and the one-sided p-value of its being no more than zero."""

    mean: float
    low: float
    high: float
    p_value: float


def block_bootstrap(daily: NDArray[Any], overlap: int = 1, seed: int = 0) -> Interval:
    """Resample circular blocks of days. `overlap` is the days that one label spans.

    The resampled means give the standard error. Percentiles of few blocks are too narrow, so the
    interval is Student's, with as many degrees of freedom as there are blocks, less one.
    """
    from scipy import stats

    daily = daily[np.isfinite(daily)]
    length = max(round(len(daily) ** (1 / 3)), 4 * overlap)
    blocks = len(daily) // length
    if blocks < 3:
        return Interval(float(daily.mean()) if len(daily) else np.nan, np.nan, np.nan, 1.0)
    sums = np.convolve(np.r_[daily, daily[: length - 1]], np.ones(length), "valid")
    drawn = np.random.default_rng(seed).choice(sums, (DRAWS, blocks)).mean(axis=1) / length
    error = float(drawn.std() * np.sqrt(blocks / (blocks - 1)))
    mean, student = float(daily.mean()), stats.t(blocks - 1)
    reach = float(student.ppf(0.975)) * error
    return Interval(mean, mean - reach, mean + reach, float(student.sf(mean / (error + 1e-15))))


def holm(p_values: list[float]) -> list[float]:
    """P-values adjusted for having tried them all."""
    order = np.argsort(p_values)
    scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted.tolist()
