"""How each target is put to a learner: its price inputs, and the units that it is learned in."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from models.forecast.features import Columns, moves, price_features, squash
from models.forecast.grids import daily_mean, lag, trailing_mean
from models.forecast.panel import Array, Panel

# What a ticker with no bars yet is assumed to do in a day.
TYPICAL_MOVE, TYPICAL_LOG_RANGE = 0.01, -4.0
DIRECTIONAL = ("return_", "gap_", "intraday_", "close_location", "beta")


@dataclass(frozen=True)
class Units:
    """Labels less `offset`, over `scale`: one model then serves calm and wild stocks and years."""

    offset: Array
    scale: Array
    limit: float

    def learned(self, labels: Array) -> Array:
        return squash((labels - self.offset) / self.scale, self.limit)

    def natural(self, learned: Array) -> Array:
        """For the last rows of the panel, as many as `learned` has."""
        rows = slice(len(self.offset) - len(learned), None)
        values: Array = self.offset[rows] + self.scale[rows] * learned
        return values


def units(panel: Panel, target: str, horizon: int = 1) -> Units:
    key = units, target, horizon
    return panel.once(key, lambda: _units(panel, target, horizon), any_stories=True)


def _units(panel: Panel, target: str, horizon: int) -> Units:
    if target == "volatility":
        usual = _filled(panel, price_features(panel)["range_22"], TYPICAL_LOG_RANGE)
        return Units(usual, np.ones(panel.shape), limit=10)
    move = moves(panel)
    size = move.usual_size(move.gap) if target == "gap" else move.usual_size(move.daily)
    scale = _filled(panel, size, TYPICAL_MOVE) * np.sqrt(horizon if target == "return" else 1)
    return Units(np.zeros(panel.shape), scale, limit=2)


def _filled(panel: Panel, values: Array, last_resort: float) -> Array:
    known = np.where(np.isfinite(values), values, daily_mean(values, panel.member))
    return np.nan_to_num(known, nan=last_resort)


def through_beta(panel: Panel, target: str, name: str, market_wide: Array) -> Columns:
    """A signal about the whole market, as it bears on each ticker in the target's units."""
    move, features, scale = moves(panel), price_features(panel), units(panel, target).scale
    return {
        f"{name}_by_{beta}": move.relative(market_wide * (1 + np.nan_to_num(features[beta])))
        * (move.market(scale) / scale)
        for beta in ("beta", "gap_beta")
    }


def price_inputs(panel: Panel, target: str) -> Columns:
    """What every recipe reads from prices and the calendar for this target."""
    key = price_inputs, target
    return dict(panel.once(key, lambda: _price_inputs(panel, target), any_stories=True))


def _price_inputs(panel: Panel, target: str) -> Columns:
    if target == "volatility":
        return _volatility_inputs(panel)
    features, move = price_features(panel), moves(panel)
    columns = {
        name: move.relative(values)
        for name, values in features.items()
        if name.startswith(DIRECTIONAL)
    }
    for name in ("market_trend_1", "market_close_location"):
        columns |= through_beta(panel, target, name, features[name])
    return columns


def _past_events(panel: Panel) -> Array:
    """Yesterday's unusual volume times its unusual range, which is large after earnings."""
    features, move = price_features(panel), moves(panel)
    surge, swing = features["volume_1"], features["range_1"] - features["range_22"]
    events: Array = np.prod([np.maximum(x - move.market(x), 0) for x in (surge, swing)], axis=0)
    return events


def _volatility_inputs(panel: Panel) -> Columns:
    features, events = price_features(panel), _past_events(panel)
    columns = {
        name: values - features["range_22"] if name.startswith("range_") else values
        for name, values in features.items()
        if name != "range_22"
    }
    columns["event_quarter_ago"] = lag(trailing_mean(events, 3), 61)
    columns["event_year_ago"] = lag(trailing_mean(events, 3), 249)
    columns["events_50"] = trailing_mean(events, 50)
    return columns | _market_state(panel) | _seasons(panel)


def _market_state(panel: Panel) -> Columns:
    """Volatility rises in a drawdown, and returns to its usual level."""
    features, move = price_features(panel), moves(panel)
    usual = features["range_22"]
    return {
        "drawdown": _drawdown(move.daily, 66) / np.exp(features["range_66"]),
        "market_drawdown": np.maximum(_drawdown(move.market(move.daily), 22), -0.1),
        "level": usual - move.market(usual),
        "market_level": move.market(usual),
        "market_level_change": move.market(usual - features["range_66"]),
    }


def _drawdown(daily: Array, days: int) -> Array:
    """The last close against the highest of `days`."""
    level = np.nancumsum(daily, axis=0)
    return lag(level - maximum_filter1d(level, days, 0, mode="nearest", origin=(days - 1) // 2))


def _seasons(panel: Panel) -> Columns:
    month, year = panel.days.astype("datetime64[M]"), panel.days.astype("datetime64[Y]")
    by_day = {
        "month_start": (panel.days - month).astype(int) < 3,
        "month_end": (month + 1 - panel.days).astype(int) <= 2,
        "year_end": (year + 1 - panel.days).astype(int) <= 12,
    }
    columns = {name: np.broadcast_to(on[:, None], panel.shape) for name, on in by_day.items()}
    columns["log_hours_open_before"] = lag(price_features(panel)["log_hours_open"])
    weekday = (panel.days - np.datetime64("1970-01-05")).astype(int) % 7
    columns["weekday"] = np.broadcast_to(np.eye(7)[weekday, None, :5], (*panel.shape, 5))
    return columns
