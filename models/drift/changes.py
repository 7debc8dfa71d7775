"""Ways to compare a subject's latest days with the days before them.

The day is the unit of evidence: rows of one day move together, which is why tests that count
rows alarm most of the time on market data. Every result for a day uses no later day.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import TypeVar

import numpy as np
import pandas as pd

from models.drift.subjects import Subject

MIN_REFERENCE_DAYS = 10
_MEDIAN_UP_TO = 3  # in a short window one odd day, such as a half day, must not count
_SILENT_BELOW = 0.1
_MIN_EXPECTED = 10

Daily = TypeVar("Daily", pd.Series, pd.DataFrame)


@dataclass(frozen=True)
class Reading:
    """A subject's history. Each series is indexed by the day at whose cutoff it was known."""

    subject: Subject
    change: pd.Series
    """The latest window against its reference: signed, and missing where it is unknown."""
    rows: pd.Series
    """The observations behind it, any number a day, for the report's distributions."""
    describe: Callable[[date], str]
    noise: pd.Series | None = None
    """Single days' changes scaled to the window: long windows give few independent scores."""


def level(subject: Subject, daily: Daily) -> tuple[Daily, Daily]:
    """The typical value in the latest window, and in the reference before it."""
    latest = daily.rolling(subject.window)
    before = daily.shift(subject.window).rolling(subject.reference, MIN_REFERENCE_DAYS)
    if subject.window <= _MEDIAN_UP_TO:
        return latest.median(), before.median()
    return latest.mean(), before.mean()


def level_reading(
    subject: Subject,
    daily: pd.Series,
    what: str,
    show: Callable[[float], str],
    rows: pd.Series | None = None,
) -> Reading:
    """Watches the level of one number a day. `what` and `show` word the explanation."""
    daily = daily.replace([np.inf, -np.inf], np.nan).dropna()
    now, usual = level(subject, daily)
    noise = None
    if subject.window > _MEDIAN_UP_TO:
        before = daily.shift().rolling(subject.reference, MIN_REFERENCE_DAYS)
        noise = (daily - before.mean()) * np.sqrt(1 / subject.window + 1 / before.count())
    return Reading(
        subject,
        now - usual,
        daily if rows is None else rows,
        lambda day: f"{what}: {show(now[day])}, usually {show(usual[day])}",
        noise,
    )


def pooled(
    subject: Subject, sums: pd.DataFrame, sizes: pd.Series
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Means over all rows of the window and of the reference, from daily sums and row counts."""

    def mean(days: int, at_least: int) -> pd.DataFrame:
        return sums.rolling(days, at_least).sum().div(sizes.rolling(days, at_least).sum(), axis=0)

    now = mean(subject.window, subject.window).where(has_enough_rows(subject, sizes), axis=0)
    return now, mean(subject.reference, MIN_REFERENCE_DAYS).shift(subject.window)


def has_enough_rows(subject: Subject, sizes: pd.Series) -> pd.Series:
    """False where a window holds so few rows that thresholds set on full ones do not apply."""
    now, usual = level(subject, sizes)
    return now >= usual / 2


def mix_shift(subject: Subject, counts: pd.DataFrame) -> pd.DataFrame:
    """The change in each category's share. Half the absolute sum is the total variation."""
    now, usual = pooled(subject, counts, counts.sum(axis=1))
    return now - usual


def total_variation(shift: pd.DataFrame) -> pd.Series:
    """The share of rows that would have to change category to undo a `mix_shift`."""
    return shift.abs().sum(axis=1, min_count=1) / 2


def silent_shares(subject: Subject, counts: pd.DataFrame) -> pd.DataFrame:
    """The usual share of each column that was dependable and has now all but stopped."""
    before = counts.shift(subject.window).rolling(subject.reference, MIN_REFERENCE_DAYS)
    usual, lean = before.median(), before.quantile(0.2)
    seen = counts.rolling(subject.window).sum()
    silent = (lean * subject.window >= _MIN_EXPECTED) & (
        seen <= _SILENT_BELOW * lean * subject.window
    )
    return (usual * silent).div(usual.sum(axis=1), axis=0)
