"""What is watched, how much change matters, and what a change means."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from math import log
from typing import Literal, NamedTuple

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


# On one day a cause must come before the effects that it may explain.
_OF_THE_DATA = (
    *(PRICE_UNITS, VOLUME_UNITS, MISSING_BARS),
    *(SILENT_SOURCES, SILENT_TICKERS, NEWS_VOLUME, LANGUAGE, SOURCE_MIX),
    *(VOLATILITY, DISPERSION, ACTIVITY, TOPIC, SENTIMENT),
)


class ModelSubjects(NamedTuple):
    """What is watched of one target's champion."""

    accuracy: Subject
    error: Subject
    level: Subject
    spread: Subject


def of_model(target: str) -> ModelSubjects:
    """Lost skill starts a retraining, which helps after a change of market but not of a feed."""
    feeds = ("prices", "news")
    model = partial(Subject, kind="skill", family=f"{target}-model")
    result = partial(model, reference=120, explained_by=feeds)
    output = partial(model, explained_by=(*feeds, "market"))
    return ModelSubjects(
        result(f"{target} accuracy", unit="rank IC", floor=0.05, window=20, rise=0),
        result(f"{target} error", unit=_RATIO, floor=0.1, window=10, fall=0),
        output(f"{target} forecast level", unit="label deviations", floor=1.0),
        output(f"{target} forecast spread", unit=_RATIO, floor=log(10)),  # every refit moves it
    )


def in_order(names: Iterable[str]) -> list[Subject]:
    """The subjects with these names, causes before effects."""
    wanted = set(names)
    targets = sorted({name.partition(" ")[0] for name in wanted})
    every = (*_OF_THE_DATA, *(subject for target in targets for subject in of_model(target)))
    return [subject for subject in every if subject.name in wanted]
