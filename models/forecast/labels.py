"""The three targets. A label is NaN until the panel holds every bar that it needs."""

import numpy as np

from models.forecast.grids import daily_mean, lag
from models.forecast.panel import Array, Panel

FEWEST_TO_RANK = 20
SMALLEST_RANGE = 0.001


def _logs(values: Array, level: Array) -> Array:
    """Logs against each ticker's first `level`, so that a later split changes not even a last bit.

    Trees turn the smallest difference in their inputs into another model.
    """
    first = np.take_along_axis(level, (level > 0).argmax(axis=0)[None], axis=0)
    logs: Array = np.log(np.where(values > 0, values, np.nan) / np.where(first > 0, first, np.nan))
    return logs


def traded(panel: Panel, prices: Array) -> Array:
    """Log prices, and NaN on days with no volume. A volume that was not reported is not zero."""
    return _logs(np.where(panel.volume != 0, prices, np.nan), panel.close)


def log_volume(panel: Panel) -> Array:
    return _logs(panel.volume, panel.volume)


def log_range(panel: Panel) -> Array:
    spread = traded(panel, panel.high) - traded(panel, panel.low)
    logs: Array = np.log(np.maximum(spread, SMALLEST_RANGE))
    return logs


def raw_gap(panel: Panel) -> Array:
    """Log return from the last close to each day's open."""
    closes = _logs(panel.close, panel.close)
    return np.where(panel.jump, np.nan, traded(panel, panel.open) - lag(closes))


def raw_return(panel: Panel, horizon: int) -> Array:
    """Log return from each day's open to the open `horizon` days later."""

    def ahead(values: Array) -> Array:
        return lag(values[::-1], horizon)[::-1]

    opens, jumps = traded(panel, panel.open), np.cumsum(panel.jump, axis=0)
    return np.where(ahead(jumps) == jumps, ahead(opens) - opens, np.nan)


def demeaned(values: Array, member: Array) -> Array:
    """Less the universe's mean, if it has enough tickers; NaN until half of them have a value."""
    members = member.sum(axis=1, keepdims=True)
    known = (member & np.isfinite(values)).sum(axis=1, keepdims=True)
    mean = np.where(2 * known >= members, daily_mean(values, member), np.nan)
    return values - np.where(members >= FEWEST_TO_RANK, mean, 0.0)


def labels(panel: Panel, target: str, horizon: int = 1) -> Array:
    """The target for each day and member of the universe."""
    if target == "volatility":
        values = log_range(panel)
    else:
        raw = raw_gap(panel) if target == "gap" else raw_return(panel, horizon)
        values = demeaned(raw, panel.member)
    return np.where(panel.member, values, np.nan)
