"""Features that need no fitting. Each is known at its day's cutoff and free of price scale."""

import numpy as np

from models.forecast.grids import daily_mean, lag, ratio, trailing_mean
from models.forecast.labels import demeaned, log_range, log_volume, raw_gap, traded
from models.forecast.panel import Array, Panel

Columns = dict[str, Array]

BAR_MEMORY = 330  # days of bars that a feature may read
STORY_MEMORY = 24  # days of stories
SPANS = (1, 5, 22, 66)
SMALLEST_MOVE = 1e-4


class Moves:
    """Each day's own log returns, known after its close."""

    def __init__(self, panel: Panel) -> None:
        self.member = panel.member
        self.gap = raw_gap(panel)
        self.intraday = traded(panel, panel.close) - traded(panel, panel.open)
        self.daily = self.gap + self.intraday
        self.range = log_range(panel)

    def market(self, values: Array) -> Array:
        return daily_mean(values, self.member)

    def relative(self, values: Array) -> Array:
        return demeaned(values, self.member)

    def usual_size(self, values: Array) -> Array:
        """The mean absolute move against the universe over the 66 days before each day."""
        usual: Array = np.maximum(lag(trailing_mean(abs(self.relative(values)), 66)), SMALLEST_MOVE)
        return usual

    def surprise(self, values: Array, limit: float) -> Array:
        """The move against the universe in units of its usual size, squashed to ±`limit`."""
        return squash(self.relative(values) / self.usual_size(values), limit)

    def beta(self, values: Array) -> Array:
        """Sensitivity to the universe's move over the 126 days before, less one."""
        market = np.where(np.isfinite(values), self.market(values), np.nan)
        # Damping the wildest days keeps one crash from deciding the next half year's betas.
        weight = 1 / (abs(market) + 0.005)
        slope = ratio(
            trailing_mean(weight * values * market, 126), trailing_mean(weight * market**2, 126)
        )
        return np.asarray(np.clip(lag(slope) - 1, -2, 2))


def moves(panel: Panel) -> Moves:
    return panel.once(Moves, lambda: Moves(panel), any_stories=True)


def squash(values: Array, limit: float) -> Array:
    squashed: Array = limit * np.tanh(values / limit)
    return squashed


def price_features(panel: Panel) -> Columns:
    """From the bars before each day, and from the calendar."""
    return panel.once(
        price_features, lambda: _from_bars(panel) | _from_calendar(panel), any_stories=True
    )


def _from_bars(panel: Panel) -> Columns:
    move = moves(panel)
    usual_range = trailing_mean(move.range, 22)
    volume = log_volume(panel)
    busy = volume - trailing_mean(volume, 22)
    intraday = move.surprise(move.intraday, 3)
    gap, daily = move.surprise(move.gap, 3), move.surprise(move.daily, 3)
    size = np.log(abs(move.daily) + 0.002) - usual_range
    own_fall = squash(move.daily / np.exp(usual_range), 3)
    after_close = {
        **{f"range_{span}": trailing_mean(move.range, span) for span in (1, 2, 5, 10, 22, 66, 250)},
        **{f"return_{span}": trailing_mean(daily, span) for span in SPANS},
        **{f"gap_{span}": trailing_mean(gap, span) for span in (1, 5, 22, 250)},
        **{f"intraday_{span}": trailing_mean(intraday, span) for span in (1, 5)},
        **{f"volume_{span}": trailing_mean(busy, span) for span in (1, 5)},
        **{f"size_{span}": trailing_mean(size, span) for span in (1, 5)},
        **{f"trend_{span}": trailing_mean(own_fall, span) for span in (1, 5, 22)},
        "close_location": ratio(panel.close - panel.low, panel.high - panel.low) - 0.5,
        # Earnings come round each quarter and each year, and volume marks them.
        "volume_quarter_ago": lag(trailing_mean(busy - move.market(busy), 3), 61),
        "volume_year_ago": lag(trailing_mean(busy - move.market(busy), 3), 250),
    }
    for span in (1, 5):
        after_close[f"market_range_{span}"] = move.market(
            after_close[f"range_{span}"] - usual_range
        )
        after_close[f"market_trend_{span}"] = move.market(after_close[f"trend_{span}"])
    after_close["market_volume_1"] = move.market(busy)
    after_close["market_close_location"] = move.market(after_close["close_location"])
    return {name: lag(values) for name, values in after_close.items()} | {
        "beta": move.beta(move.daily),
        "gap_beta": move.beta(move.gap),
    }


def _from_calendar(panel: Panel) -> Columns:
    hour = np.timedelta64(1, "h")
    closed = np.r_[np.nan, (panel.open_at[1:] - panel.close_at[:-1]) / hour]
    by_day = {
        "log_hours_open": np.log((panel.close_at - panel.open_at) / hour),
        "log_hours_closed": np.log(closed),
    }
    return {name: np.broadcast_to(values[:, None], panel.shape) for name, values in by_day.items()}


def news_features(panel: Panel) -> Columns:
    """How much news each day has, with overnight stories apart from older ones."""
    columns = {}
    for name, chosen in (("overnight", panel.overnight), ("daytime", ~panel.overnight)):
        count = np.where(panel.member, np.log1p(panel.total(chosen)), np.nan)
        surprise = count - lag(trailing_mean(count, 22))
        market = daily_mean(surprise, panel.member)
        columns[f"{name}_stories"] = count
        columns[f"{name}_surprise"] = surprise - market
        columns[f"market_{name}_surprise"] = market
    return columns
