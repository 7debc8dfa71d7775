"""Readings of how much news arrives, from where, and what it says."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from math import expm1

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from models.drift import subjects
from models.drift.changes import (
    Reading,
    has_enough_rows,
    level_reading,
    mix_shift,
    pooled,
    silent_shares,
    total_variation,
)
from models.drift.subjects import Subject

_NAMES_SHOWN = 4
_WEEKDAY_WEEKS = 12


def read_volume(counts: pd.DataFrame, days: pd.Index) -> Iterator[Reading]:
    """`counts` has day, ticker, source and stories. One of `days` that it lacks had no news."""
    if counts.empty:
        return
    days = days[days >= counts["day"].min()]
    by_source, by_ticker = (
        counts.groupby(["day", key])["stories"].sum().unstack().reindex(days).fillna(0.0)
        for key in ("source", "ticker")
    )
    yield _silence(subjects.SILENT_SOURCES, by_source)
    yield _silence(subjects.SILENT_TICKERS, by_ticker)
    total = by_source.sum(axis=1)
    yield level_reading(
        subjects.NEWS_VOLUME,
        _without_weekly_pattern(total.apply(np.log1p)),
        "Stories a day",
        lambda value: f"{max(expm1(value), 0):,.0f}",
        total,
    )
    shift = mix_shift(subjects.SOURCE_MIX, by_source)

    def describe(day: date) -> str:
        source = shift.loc[day].abs().idxmax()
        return f"The share of {source} moved by {100 * shift.at[day, source]:+.0f} points"

    rows = counts.set_index("day")["source"].repeat(counts["stories"])
    yield Reading(subjects.SOURCE_MIX, total_variation(shift), rows, describe)


def read_language(texts: pd.DataFrame) -> Iterator[Reading]:
    """Letter frequencies tell languages apart whatever the encoder. `texts` has day and title."""
    letters = {
        day: {c: n for c, n in Counter("".join(titles).lower()).items() if c.isalpha()}
        for day, titles in texts.groupby("day")["title"].agg(list).items()
    }
    counts = pd.DataFrame.from_dict(letters, orient="index").sort_index().fillna(0.0)
    if counts.empty:
        return
    distance = total_variation(mix_shift(subjects.LANGUAGE, counts))
    yield Reading(
        subjects.LANGUAGE,
        distance,
        distance.dropna(),
        lambda day: f"The letters of headlines differ by {distance[day]:.0%} from their usual mix",
    )


def read_meaning(texts: pd.DataFrame, vectors: NDArray[np.floating]) -> Iterator[Reading]:
    """`texts` has day and sentiment, with a row of `vectors` for each of its rows."""
    if texts.empty:
        return
    texts = texts.set_index("day")
    yield _topic(pd.DataFrame(vectors.astype(np.float32), texts.index))
    sentiment = texts["sentiment"].dropna().astype(float)
    by_day = sentiment.groupby("day")
    daily = by_day.mean()[has_enough_rows(subjects.SENTIMENT, by_day.size())]
    yield level_reading(subjects.SENTIMENT, daily, "Sentiment (1 to 5)", "{:.2f}".format, sentiment)


def _topic(vectors: pd.DataFrame) -> Reading:
    """How far the mean vector moved, in units of one text's distance from the usual mean."""
    subject = subjects.TOPIC
    sizes = vectors.groupby("day").size()
    now, usual = pooled(subject, vectors.groupby("day").sum().astype(float), sizes)
    squares = pd.Series(np.square(vectors.to_numpy()).sum(axis=1), vectors.index, float)
    _, usual_square = pooled(subject, squares.groupby("day").sum().to_frame(), sizes)
    variance = usual_square[0] - (usual**2).sum(axis=1)
    # With one text repeated for ever, the variance is only rounding error.
    variance = variance.clip(lower=1e-4 * usual_square[0])
    distance = (((now - usual) ** 2).sum(axis=1, min_count=1) / variance) ** 0.5
    return Reading(
        subject,
        distance,
        distance.dropna(),
        lambda day: f"The mean text vector moved by {distance[day]:.2f} of the spread of texts",
    )


def _silence(subject: Subject, counts: pd.DataFrame) -> Reading:
    shares = silent_shares(subject, counts)
    total = shares.sum(axis=1, min_count=1)

    def describe(day: date) -> str:
        silent = shares.loc[day].loc[lambda share: share > 0].sort_values(ascending=False)
        if silent.empty:
            return "None is silent"
        names = ", ".join(silent.index[:_NAMES_SHOWN])
        more = f" and {len(silent) - _NAMES_SHOWN} more" if len(silent) > _NAMES_SHOWN else ""
        return f"{names}{more} went silent, usually {total[day]:.0%} of the news"

    return Reading(subject, total, total.dropna(), describe)


def _without_weekly_pattern(daily: pd.Series) -> pd.Series:
    """Takes out each weekday's usual excess: Monday collects the weekend's news."""
    excess = daily - daily.rolling(5).median()
    weekday = pd.DatetimeIndex(daily.index).weekday
    usual = excess.groupby(weekday).transform(
        lambda past: past.shift().rolling(_WEEKDAY_WEEKS, 3).median()
    )
    return daily - usual.fillna(0)
