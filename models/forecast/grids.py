"""Arithmetic on [days, tickers] grids in which NaN means unknown. None of it reads a later row."""

import numpy as np

from models.forecast.panel import Array


def lag(values: Array, days: int = 1) -> Array:
    shifted = np.full(values.shape, np.nan)
    shifted[days:] = values[: max(len(values) - days, 0)]
    return shifted


def ratio(above: Array, below: Array) -> Array:
    """`above / below`, and NaN where `below` is not positive."""
    result: Array = above / np.where(below > 0, below, np.nan)
    return result


def trailing_mean(values: Array, days: int) -> Array:
    """The mean of what is known among each row and the `days - 1` before it."""
    known = np.isfinite(values)
    sums = np.cumsum([np.where(known, values, 0.0), known], axis=1)
    sums[:, days:] -= sums[:, : max(len(values) - days, 0)].copy()
    return ratio(sums[0], sums[1])


def daily_mean(values: Array, among: Array) -> Array:
    """Each day's mean over the tickers in `among`, repeated for every ticker."""
    known = among & np.isfinite(values)
    mean = ratio(np.where(known, values, 0.0).sum(axis=1), known.sum(axis=1))
    return np.broadcast_to(mean[:, None], values.shape)


def latest_row(present: Array) -> Array:
    """For each cell, the latest row up to its own in which `present` holds; -1 if none does."""
    return np.maximum.accumulate(np.where(present, np.arange(len(present))[:, None], -1), axis=0)
