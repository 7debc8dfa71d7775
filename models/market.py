"""A seeded, generated market whose headlines move its prices. Nothing in it is real."""

import itertools
import string
from dataclasses import dataclass
from datetime import date

import exchange_calendars
import numpy as np
import pandas as pd
from numpy.typing import NDArray

EVENTS = {
    1: (
        "beats estimates as {unit} sales surge {n}%",
        "raises its outlook on strong {unit} demand",
        "wins a major {unit} contract worth ${n} million",
        "is upgraded to buy after excellent {unit} growth",
        "posts record profit, with {unit} up {n}%",
    ),
    -1: (
        "misses estimates as {unit} sales plunge {n}%",
        "cuts its outlook on weak {unit} demand",
        "loses a major {unit} contract worth ${n} million",
        "is downgraded to sell after terrible {unit} results",
        "faces a fraud lawsuit over its failing {unit} unit",
    ),
    0: (
        "to present its {unit} unit at a conference",
        "sets the date of its {unit} briefing",
        "files a routine report on its {unit} division",
        "names a new head of {unit}",
    ),
}
UNITS = ("cloud", "battery", "retail", "freight", "chip", "drug")
OPINIONS = {
    "bullish": (
        "looks strong, buying more for a {n}% gain",
        "will grow {unit} revenue {n}% next year, so I expect a breakout",
        "to the moon",
    ),
    "bearish": (
        "looks weak, selling before a {n}% drop",
        "will lose {unit} customers next year, so I expect margins to fall {n}%",
        "is going to crash",
    ),
}
FEEDS = ("generated-wire", "generated-daily")


@dataclass(frozen=True)
class Market:
    """Frames in the columns that the importers read. `days` ends one day after the last bar."""

    prices: pd.DataFrame
    news: pd.DataFrame
    posts: pd.DataFrame
    days: list[date]


def generate_market(
    tickers: int = 24,
    days: int = 300,
    *,
    seed: int = 0,
    signal: float = 1.0,
    news_per_day: float = 1.0,
    posts_per_day: float = 0.2,
    last_day: date = date(2024, 6, 28),
) -> Market:
    """`days` NYSE bars a ticker before `last_day`, and text up to `last_day`'s open.

    Overnight headlines move the gap, the next day's return and the range in proportion to
    `signal`; at 0 the text is noise. The rates are for each ticker.
    """
    rng = np.random.default_rng(seed)
    start = pd.Timestamp(last_day) - pd.Timedelta(days=days * 3 // 2 + 30)
    schedule = exchange_calendars.get_calendar("XNYS", start=start, end=last_day).schedule
    schedule = schedule.tail(days + 1)
    letters = itertools.product(string.ascii_uppercase, repeat=3)
    symbols = np.array(["ZZ" + "".join(suffix) for suffix in itertools.islice(letters, tickers)])
    news, tone, stories = _news(rng, symbols, schedule, news_per_day)
    prices = _prices(rng, symbols, schedule.index[:-1], signal * tone[:-1], signal * stories[:-1])
    posts = _posts(rng, symbols, schedule, posts_per_day)
    return Market(prices, news, posts, list(schedule.index.date))


def _scatter(
    rng: np.random.Generator, tickers: int, schedule: pd.DataFrame, rate: float
) -> tuple[NDArray[np.int64], NDArray[np.int64], pd.DatetimeIndex]:
    """The day, ticker and time of texts that arrive from 17 hours to one hour before an open."""
    counts = rng.poisson(rate, (len(schedule), tickers))
    day, ticker = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), tickers)
    lead = pd.to_timedelta(rng.integers(3600, 17 * 3600, len(day)), unit="s")
    return day, ticker, pd.DatetimeIndex(schedule["open"]).take(day) - lead


def _fill(rng: np.random.Generator, templates: tuple[str, ...]) -> str:
    template, unit, size = rng.integers((len(templates), len(UNITS), 8))
    return templates[int(template)].format(unit=UNITS[unit], n=5 * (size + 1))


def _news(
    rng: np.random.Generator, symbols: NDArray[np.str_], schedule: pd.DataFrame, rate: float
) -> tuple[pd.DataFrame, NDArray[np.float64], NDArray[np.float64]]:
    day, ticker, published_at = _scatter(rng, len(symbols), schedule, rate)
    signs = rng.choice([-1, 0, 1], len(day), p=[0.3, 0.4, 0.3])
    titles = [
        f"{symbol} {_fill(rng, EVENTS[sign])}"
        for symbol, sign in zip(symbols[ticker], signs, strict=True)
    ]
    news = pd.DataFrame(
        {
            "ticker": symbols[ticker],
            "published_at": published_at,
            "title": titles,
            "source": rng.choice(FEEDS, len(day)),
        }
    )
    kept = ~pd.DataFrame({"day": day, "title": titles}).duplicated().to_numpy()
    tone, stories = np.zeros((2, len(schedule), len(symbols)))
    np.add.at(tone, (day[kept], ticker[kept]), signs[kept])
    np.add.at(stories, (day[kept], ticker[kept]), np.abs(signs[kept]))
    return news[kept].sort_values("published_at", ignore_index=True), tone, stories


def _prices(
    rng: np.random.Generator,
    symbols: NDArray[np.str_],
    days: pd.DatetimeIndex,
    tone: NDArray[np.float64],
    stories: NDArray[np.float64],
) -> pd.DataFrame:
    shape = tone.shape
    unrest = rng.normal(0, 0.08, shape)
    for day in range(1, len(days)):
        unrest[day] += 0.93 * unrest[day - 1]
    scale = rng.uniform(0.008, 0.018, len(symbols)) * np.exp(unrest + 0.2 * np.minimum(stories, 3))
    overnight, daytime = rng.normal(0, 0.004, (2, len(days), 1))
    gap = overnight + 0.004 * tone + 0.5 * scale * rng.standard_normal(shape)
    session = daytime + 0.003 * tone + scale * rng.standard_normal(shape)
    close = rng.uniform(20, 200, len(symbols)) * np.exp(np.cumsum(gap + session, axis=0))
    opening = close / np.exp(session)
    above, below = np.exp(0.5 * scale * np.abs(rng.standard_normal((2, *shape))))
    columns = {
        "open": opening,
        "high": np.maximum(opening, close) * above,
        "low": np.minimum(opening, close) / below,
        "close": close,
        "adj_close": close,
        "volume": np.round(1e8 * scale * rng.lognormal(0, 0.25, shape)),
    }
    return pd.DataFrame(
        {"ticker": np.tile(symbols, len(days)), "day": np.repeat(days.date, len(symbols))}
        | {name: values.ravel().round(4) for name, values in columns.items()}
    )


def _posts(
    rng: np.random.Generator, symbols: NDArray[np.str_], schedule: pd.DataFrame, rate: float
) -> pd.DataFrame:
    day, ticker, published_at = _scatter(rng, len(symbols), schedule, rate)
    stances = rng.choice(list(OPINIONS), len(day), p=[0.6, 0.4])
    return pd.DataFrame(
        {
            "post_id": [f"generated-{number}" for number in range(len(day))],
            "ticker": symbols[ticker],
            "published_at": published_at,
            "author": [f"generated-author-{number}" for number in rng.integers(30, size=len(day))],
            "stance": stances,
            "text": [
                f"${symbol} {_fill(rng, OPINIONS[stance])}"
                for symbol, stance in zip(symbols[ticker], stances, strict=True)
            ],
        }
    ).sort_values("published_at", ignore_index=True)
