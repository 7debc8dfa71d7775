"""Keeping prices current from any service of daily bars."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from duckdb import DuckDBPyConnection

from tasks.files.options import Kind
from tasks.sources.source import Mark, Page
from warehouse.queries import sql

# Services go on correcting a bar for some minutes after the close.
_SETTLING = timedelta(minutes=20)
_OVERLAP_BARS = 10

Bar = dict[str, float | None]  # open, high, low, close, adj_close and volume, adjusted for splits
History = Callable[[str, date, date], dict[date, Bar]]  # a ticker's bars, both days included


@dataclass(frozen=True)
class Stored:
    """A ticker's first stored day, and the close and adjusted close of its last few."""

    first_day: date
    tail: dict[date, tuple[float, float]]


class BarSource:
    """Fetches from a little before the last stored bar, and everything again if that has changed.

    The warehouse itself is the watermark, so a bar that did not load is asked for again.
    """

    kind: Kind = "prices"

    def __init__(
        self, name: str, history: History, db: DuckDBPyConnection, now: datetime, since: date
    ) -> None:
        self.name = name
        self._history = history
        self._since = since
        ((self._last_day, self._closed_at),) = db.execute(
            "SELECT max(day), max(close_at) FROM sessions WHERE close_at <= ?", [now - _SETTLING]
        ).fetchall()
        self._stored = {
            ticker: Stored(first, {day: (close, adjusted) for day, close, adjusted in tail})
            for ticker, first, tail in db.execute(
                sql(__file__, "stored_tails"), [_OVERLAP_BARS]
            ).fetchall()
        }

    def subjects(self, tickers: Sequence[str]) -> Sequence[str]:
        return tickers

    def fetch(self, subject: str, mark: Mark) -> Iterator[Page]:
        stored = self._stored.get(subject)
        reach = min(self._since, stored.first_day) if stored else self._since
        asked = (
            min(mark.reach.date() if mark.reach else date.max, stored.first_day)
            if stored
            else date.max
        )
        whole = asked > self._since
        if stored and not whole and max(stored.tail) >= self._last_day:
            yield Page(mark.but(state="ok", detail=None))
            return
        bars = {}
        if stored and not whole:
            bars = self._finished(subject, min(stored.tail))
            whole = _is_restated(stored, bars)
        if whole:
            bars = self._finished(subject, reach)
        newest = max([day for day, bar in bars.items() if bar["close"]], default=None)
        if newest:
            mark = mark.but(newest_at=_midnight(newest), reach=_midnight(min(reach, asked)))
        if newest == self._last_day:
            mark = mark.but(state="ok", detail=None, watermark=self._closed_at)
        else:
            mark = mark.but(
                state="empty",
                detail=f"no bar for {self._last_day}; if it is renamed or delisted, say so under "
                "[market] in newstape.toml",
            )
        news = whole or (stored and newest and newest > max(stored.tail))
        yield Page(mark, [_row(subject, day, bar) for day, bar in bars.items()] if news else [])

    def _finished(self, ticker: str, start: date) -> dict[date, Bar]:
        bars = self._history(ticker, min(start, self._last_day), self._last_day)
        return {day: bar for day, bar in bars.items() if day <= self._last_day}


def _is_restated(stored: Stored, bars: dict[date, Bar]) -> bool:
    return any(
        new and not math.isclose(new, old, rel_tol=1e-4)
        for day in stored.tail.keys() & bars.keys()
        for new, old in zip(
            (bars[day]["close"], bars[day]["adj_close"]), stored.tail[day], strict=True
        )
    )


def _row(ticker: str, day: date, bar: Bar) -> dict[str, str | None]:
    values = {name: None if value is None else repr(value) for name, value in bar.items()}
    return {"ticker": ticker, "day": day.isoformat(), **values}


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)
