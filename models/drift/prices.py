"""Readings of the price feed and of the market."""

from collections.abc import Iterator
from math import exp

import numpy as np
import pandas as pd

from models.drift import subjects
from models.drift.changes import Reading, level, level_reading

_MIN_TICKERS_FOR_DISPERSION = 5


def read_prices(bars: pd.DataFrame) -> Iterator[Reading]:
    """`bars` has day, ticker, high, low, close and volume, adjusted, with `day` the session after.

    It holds a row for every ticker that was expected to trade, with nulls where no bar came.
    """
    if bars["close"].isna().all():
        return
    wide = bars.assign(expected=1.0).pivot(index="day", columns="ticker").astype(float)
    high, low, close, volume = (wide[name] for name in ("high", "low", "close", "volume"))
    repeated = (high == high.shift()) & (low == low.shift()) & (volume == volume.shift())
    traded = (volume > 0) & ~repeated
    returns = close.apply(np.log).ffill().diff().where(close.notna())
    log_volume = volume.where(traded).apply(np.log)

    yield _worst_ticker(subjects.PRICE_UNITS, returns, "closed at {:.3g} times its last close")
    now, usual = level(subjects.VOLUME_UNITS, log_volume)
    yield _worst_ticker(subjects.VOLUME_UNITS, now - usual, "trades {:.3g} times its usual volume")
    missing = 1 - traded.sum(axis=1) / wide["expected"].sum(axis=1)
    yield level_reading(
        subjects.MISSING_BARS, missing, "Tickers with no fresh bar", "{:.0%}".format
    )

    ranges = (high / low).where(traded).apply(np.log).clip(lower=0.001).apply(np.log)
    yield level_reading(
        subjects.VOLATILITY, ranges.mean(axis=1), "Daily range", _percent, _rows(ranges)
    )
    returns = returns.where(traded)
    deviations = returns.sub(returns.median(axis=1), axis=0)
    enough = returns.count(axis=1) >= _MIN_TICKERS_FOR_DISPERSION
    spread = deviations.abs().median(axis=1)
    yield level_reading(
        subjects.DISPERSION,
        spread[enough & (spread > 0)].apply(np.log),
        "Typical return away from the market's",
        _percent,
        _rows(deviations),
    )
    # Each ticker is compared with itself, so that listings and delistings change nothing.
    now, usual = level(subjects.ACTIVITY, log_volume)
    activity = (now - usual).median(axis=1)
    yield Reading(
        subjects.ACTIVITY,
        activity,
        _rows(log_volume - usual),
        lambda day: f"The median ticker trades {exp(activity[day]):.2g} times its usual volume",
    )


def _worst_ticker(subject: subjects.Subject, ratios: pd.DataFrame, phrase: str) -> Reading:
    ratios = ratios.dropna(how="all")

    def describe(day: object) -> str:
        changes = ratios.loc[day]
        worst = changes.abs().idxmax()
        others = int((changes.drop(worst).abs() > subject.floor).sum())
        return f"{worst} {phrase.format(exp(changes[worst]))}" + (
            f", and {others} more tickers jumped too" if others else ""
        )

    return Reading(subject, ratios.abs().max(axis=1), _rows(ratios), describe)


def _rows(wide: pd.DataFrame) -> pd.Series:
    return pd.Series(wide.to_numpy().ravel(), wide.index.repeat(wide.shape[1])).dropna()


def _percent(logarithm: float) -> str:
    return f"{exp(logarithm):.2%}"
