"""What is watched, how much change matters, and what a change means."""

from dataclasses import dataclass
from functools import partial
from math import log
from typing import Literal

Kind = Literal["feed", "market", "skill"]

MEANINGS: dict[Kind, str] = {
    "feed": "A feed broke",
    "market": "The market changed",
    "skill": "The model lost skill",
}


@dataclass(frozen=True)
class Subject:
    """One watched quantity. Windows count trading days on which it was observed."""

    name: str
    kind: Kind
    family: str
    """Subjects of one family that alarm together are one incident."""
    unit: str
    floor: float
    """The least change worth an alert, however quiet the past has been."""
    window: int = 3
    reference: int = 60
    fall: float = 1.0
    rise: float = 1.0
    """The weights of a fall and of a rise in the score; 0 ignores that direction."""
    explained_by: tuple[str, ...] = ()
    """Families whose open incident accounts for an alarm here..."""
    explained_up_to: float = float("inf")
    """...unless the score is more than this multiple of the threshold."""
    floor_suffices: bool = False
    """Whether a score over the floor is plainly a fault, even with no past to calibrate on."""


_RATIO = "log ratio"
_SHARE = "share"
_DISTANCE = "total variation"
_PRICES = ("prices",)

_fault = partial(Subject, kind="feed", floor_suffices=True)

PRICE_UNITS = _fault("price units", family="prices", unit=_RATIO, floor=log(5), window=1)
VOLUME_UNITS = _fault("volume units", family="prices", unit=_RATIO, floor=log(40))
MISSING_BARS = _fault("missing bars", family="prices", unit=_SHARE, floor=0.15, fall=0)
SILENT_SOURCES = _fault("silent sources", family="news", unit=_SHARE, floor=0.02, window=2)
SILENT_TICKERS = _fault("silent tickers", family="news", unit=_SHARE, floor=0.15, window=2)
NEWS_VOLUME = Subject("news volume", "feed", "news", _RATIO, log(1.5), rise=0.5)
LANGUAGE = Subject("language", "feed", "news", _DISTANCE, 0.06)
SOURCE_MIX = Subject("source mix", "feed", "news", _DISTANCE, 0.25)
VOLATILITY = Subject(
    "volatility", "market", "market", _RATIO, log(1.5), fall=0.5, explained_by=_PRICES
)
DISPERSION = Subject(
    "dispersion", "market", "market", _RATIO, log(1.5), fall=0.5, explained_by=_PRICES
)
ACTIVITY = Subject(
    "traded volume", "market", "market", _RATIO, log(1.5), fall=0.5, explained_by=_PRICES
)
# A crash changes what the news is about, though far less than a feed gone astray does.
TOPIC = Subject(
    "topic", "feed", "news", "text spreads", 0.15, explained_by=("market",), explained_up_to=2
)
SENTIMENT = Subject("sentiment", "market", "market", "points", 0.3, explained_by=("news",))


def forecast_level(target: str) -> Subject:
    """The mean forecast, which follows the model's inputs when those change."""
    return _output(f"{target} forecast level", target, "label deviations", 1.0)


def forecast_spread(target: str) -> Subject:
    """How far forecasts differ between tickers. Each refit moves it, hence the high floor."""
    return _output(f"{target} forecast spread", target, _RATIO, log(10))


def accuracy(target: str) -> Subject:
    """The daily rank IC."""
    return _skill(f"{target} accuracy", target, "rank IC", 0.05, window=20, rise=0)


def error(target: str) -> Subject:
    """The squared error against the baseline's."""
    return _skill(f"{target} error", target, _RATIO, 0.1, window=10, fall=0)


def _output(name: str, target: str, unit: str, floor: float) -> Subject:
    inputs = ("prices", "news", "market")
    return Subject(name, "skill", f"{target}-model", unit, floor, explained_by=inputs)


def _skill(
    name: str, target: str, unit: str, floor: float, window: int, fall: float = 1, rise: float = 1
) -> Subject:
    # Retraining on broken prices would do harm; after any other change it is the right response.
    return Subject(name, "skill", f"{target}-model", unit, floor, window, 120, fall, rise, _PRICES)
