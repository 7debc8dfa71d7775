"""The built-in expectations, and the derived columns that they read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import pandas as pd

MAX_TEXT_CHARS = 1_000_000
# Vendors round the four prices of a bar separately.
_ROUNDING = 1e-4
_CLOCK_SKEW = pd.Timedelta(minutes=5)
_DAY = pd.Timedelta(days=1)
_PRICES = ("open", "high", "low", "close", "adj_close")


@dataclass(frozen=True)
class Rule:
    """An expectation, what it means when it fails, and the field whose value shows the failure."""

    expectation: str
    column: str
    reason: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    shows: str | None = None
    critical: bool = True


def present(column: str, reason: str) -> Rule:
    return Rule("expect_column_values_to_not_be_null", column, reason, shows=column)


def between(column: str, reason: str, shows: str | None = None, **bounds: float) -> Rule:
    return Rule("expect_column_values_to_be_between", column, reason, bounds, shows)


def true(column: str, reason: str, shows: str | None = None) -> Rule:
    return Rule("expect_column_values_to_be_in_set", column, reason, {"value_set": [True]}, shows)


_WHOLE = Rule("expect_column_values_to_be_null", "flaw", "the row is malformed")
_TICKER = present("ticker", "no usable ticker")
_TIMED = [
    present("published_at", "no usable time"),
    true("is_past", "published in the future", "published_at"),
    true("in_calendar", "outside the years of the exchange's calendar", "published_at"),
    between("length", f"longer than {MAX_TEXT_CHARS:,} characters", max_value=MAX_TEXT_CHARS),
]
# A row that breaks several rules is quarantined for the first.
ROW_RULES: dict[str, list[Rule]] = {
    "prices": [
        _WHOLE,
        _TICKER,
        present("day", "no usable date"),
        *(present(name, f"{name} is missing or not a number") for name in _PRICES),
        between("lowest", "a price is zero or negative", min_value=0, strict_min=True),
        true("volume_is_readable", "volume is not a number", "volume"),
        between("volume", "volume is negative", "volume", min_value=0),
        true("high_is_highest", "high is below the open, the close or the low"),
        true("low_is_lowest", "low is above the open or the close"),
        between("high_over_low", "the bar mixes units, such as pence and pounds", max_value=50),
        true("is_past", "the day is in the future or not finished", "day"),
        true("in_calendar", "not a trading day of the exchange", "day"),
    ],
    "news": [_WHOLE, _TICKER, present("title", "no title"), *_TIMED],
    "posts": [
        _WHOLE,
        present("text", "no text"),
        present("ticker", "no usable ticker or cashtag"),
        *_TIMED,
        Rule(
            "expect_column_values_to_be_in_set",
            "stance",
            "stance is neither bullish, bearish nor empty",
            {"value_set": ["bullish", "bearish"]},
            "stance",
        ),
    ],
}


def _warning(rule: Rule) -> Rule:
    return replace(rule, critical=False)


HEALTH_RULES = [
    between("days_behind", "Prices are stale, with no bar for the last trading day", max_value=0),
    between("repeats", "Bars or stories are stored twice", max_value=0),
    between("future_rows", "Rows are dated in the future; check the clock", max_value=0),
    _warning(between("missing_days", "Bars are missing in the last three months", max_value=0)),
    _warning(true("price_moves", "The close has not moved for five trading days")),
    _warning(between("jumps", "A price jump of the last month is left out", max_value=0)),
    _warning(between("days_without_news", "No news for over ten trading days", max_value=10)),
]


def with_derived(
    kind: str, rows: pd.DataFrame, sessions: pd.DataFrame, now: datetime
) -> pd.DataFrame:
    """Adds what the rules read. A missing value fails only the rule that asks for it."""
    if kind == "prices":
        body = rows[["open", "close"]]
        close_at = sessions.set_index("day")["close_at"].reindex(rows["day"]).set_axis(rows.index)
        return rows.assign(
            lowest=rows[list(_PRICES)].min(axis=1),
            high_is_highest=~(rows["high"] * (1 + _ROUNDING) < rows[[*body, "low"]].max(axis=1)),
            low_is_lowest=~(rows["low"] > body.min(axis=1) * (1 + _ROUNDING)),
            high_over_low=rows["high"] / rows["low"],
            is_past=~((close_at > now) | (rows["day"] > pd.Timestamp(now.date()) + _DAY)),
            in_calendar=close_at.notna() | rows["day"].isna(),
        )
    at, cutoffs = rows["published_at"], sessions["cutoff_at"]
    texts = ("title", "summary") if kind == "news" else ("text", "translation")
    return rows.assign(
        # Today's date alone stands for the end of today, which is no error.
        is_past=~(at > now + _CLOCK_SKEW) | (rows["date_only"] & (at < now + _DAY)),
        in_calendar=~((at < cutoffs.min()) | (at > cutoffs.max())),
        length=sum(rows[name].str.len().fillna(0) for name in texts),
    )
