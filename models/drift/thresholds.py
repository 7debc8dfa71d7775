"""Turns changes into scores, with thresholds calibrated on each subject's own past."""

from collections.abc import Iterable
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from models.drift.changes import Reading

CALIBRATION_DAYS = 250
MIN_CALIBRATION_DAYS = 20
HISTORY_DAYS = CALIBRATION_DAYS + 160
"""The trading days before a day that can affect its score or its threshold."""

# A year holds too few independent windows to read the tail off, so it is extrapolated from the
# bulk. For normal noise and a full year this lands 3.6 standard deviations out.
_BULK = 0.8
_REACH = 4.5
_SHORT_PAST = 20  # widens the reach, by this over the number of past scores
_DECIMALS = 6  # the last bits of a sum depend on its order

COLUMNS = ["day", "subject", "score", "threshold", "breached", "detail"]


def calibrate(reading: Reading, days: pd.Index) -> pd.Series:
    """The threshold on each of `days`, from changes that ended before its window began."""
    subject = reading.subject
    pasts = [past for past in (reading.change, reading.noise) if past is not None]
    limits = pd.DataFrame([_limits(past, days, subject.window) for past in pasts], columns=days)
    limit = limits.max().clip(lower=subject.floor)
    return limit.fillna(subject.floor) if subject.floor_suffices else limit


def score(readings: Iterable[Reading], since: date, sensitivity: float = 1.0) -> pd.DataFrame:
    """A row for each subject and day from `since` on. The threshold is null while calibrating."""
    rows = []
    for reading in readings:
        subject, change = reading.subject, reading.change.dropna()
        change = change[change.index >= since]
        scores = (change.abs() * np.where(change < 0, subject.fall, subject.rise)).round(_DECIMALS)
        limits = (calibrate(reading, change.index) / sensitivity).round(_DECIMALS)
        rows += [
            (day, subject.name, value, limit, bool(value > limit), reading.describe(day))
            for day, value, limit in zip(change.index, scores, limits, strict=True)
        ]
    return pd.DataFrame(rows, columns=COLUMNS).sort_values("day", kind="stable", ignore_index=True)


def _limits(change: pd.Series, days: pd.Index, window: int) -> list[float]:
    sizes = change.abs().to_numpy(float)
    ends = np.maximum(change.index.get_indexer(days) + 1 - window, 0)
    return [_limit(sizes[max(end - CALIBRATION_DAYS, 0) : end]) for end in ends]


def _limit(sizes: NDArray[np.float64]) -> float:
    past = np.sort(sizes[~np.isnan(sizes)])
    if len(past) < MIN_CALIBRATION_DAYS:
        return np.nan
    # The second pass leaves out past incidents, which would dull the alarm for a year.
    return _tail(past[past <= _tail(past)])


def _tail(ascending: NDArray[np.float64]) -> float:
    count = len(ascending)
    middle, bulk = ascending[count // 2], ascending[int(count * _BULK)]
    return float(middle + _REACH * (1 + _SHORT_PAST / count) * (bulk - middle))
