"""Alpaca's daily bars and news."""

import json
import os
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from tasks.files.options import Kind
from tasks.sources.bars import Bar
from tasks.sources.items import digest, exact_time, with_silence, with_times
from tasks.sources.settings import SourceSettings
from tasks.sources.source import (
    Mark,
    Page,
    RefusedError,
    SourceError,
    TransientError,
    UnknownSymbolError,
)
from tasks.sources.web import Web

KEY_VARIABLES = ("APCA_API_KEY_ID", "APCA_API_SECRET_KEY")
_NEW_YORK = ZoneInfo("America/New_York")
# The free plan refuses an end within the last 15 minutes.
_EMBARGO = timedelta(minutes=16)
_NEWS_OVERLAP = timedelta(hours=2)
_BAR_FIELDS = {"open": "o", "high": "h", "low": "l", "close": "c", "volume": "v"}


def has_keys() -> bool:
    return any(os.environ.get(name, "").strip() for name in KEY_VARIABLES)


class Alpaca:
    """One ticker to a request, since one bad symbol fails all that are asked for with it."""

    def __init__(self, settings: SourceSettings, now: datetime) -> None:
        self._keys = {n.replace("_", "-"): os.environ.get(n, "").strip() for n in KEY_VARIABLES}
        self._web = Web(settings, self._keys, _refusal)
        self._url = settings.alpaca_url.rstrip("/")
        self.horizon = now - _EMBARGO

    def history(self, ticker: str, start: date, end: date) -> dict[date, Bar]:
        """Alpaca has no adjusted close, so the bars are asked for on both bases."""
        split, adjusted = (self._bars(ticker, start, end, basis) for basis in ("split", "all"))
        return {
            day: {name: bar.get(key) for name, key in _BAR_FIELDS.items()}
            | {"adj_close": adjusted.get(day, {}).get("c")}
            for day, bar in split.items()
        }

    def _bars(self, ticker: str, start: date, end: date, basis: str) -> dict[date, Any]:
        pages = self.pages(
            "/v2/stocks/bars",
            "bars",
            ticker,
            start=_stamp(datetime.combine(start, time(), _NEW_YORK)),
            end=_stamp(min(datetime.combine(end, time.max, _NEW_YORK), self.horizon)),
            timeframe="1Day",
            feed="sip",
            adjustment=basis,
            limit=10_000,
        )
        return {
            datetime.fromisoformat(bar["t"]).astimezone(_NEW_YORK).date(): bar
            for page in pages
            for bar in (page or {}).get(_symbol(ticker), [])
        }

    def pages(self, path: str, key: str, ticker: str, **parameters: str | int) -> Iterator[Any]:
        """The value of `key` in each page. Only a null token ends them, not a short page."""
        if not all(self._keys.values()):
            raise RefusedError(f"Alpaca needs both {' and '.join(KEY_VARIABLES)}")

        def parse(body: bytes) -> Any:
            try:
                reply = json.loads(body)
                return reply[key], reply["next_page_token"]
            except (ValueError, KeyError, TypeError):
                raise TransientError(f"Alpaca sent something other than {key}") from None

        parameters["symbols"] = _symbol(ticker)
        tokens = set()
        while True:
            page, token = self._web.get(self._url + path, parse, **parameters)
            yield page
            if not token:
                return
            if token in tokens:
                raise SourceError("Alpaca's pages go round in a circle")
            tokens.add(token)
            parameters["page_token"] = token


class AlpacaNews:
    """Pages forward from the watermark, then back to `since`. Each page moves the mark."""

    name = "alpaca-news"
    kind: Kind = "news"

    def __init__(self, alpaca: Alpaca, now: datetime, since: datetime) -> None:
        self._alpaca = alpaca
        self._now = now
        self._since = since

    def subjects(self, tickers: Sequence[str]) -> Sequence[str]:
        return tickers

    def fetch(self, subject: str, mark: Mark) -> Iterator[Page]:
        horizon = self._alpaca.horizon
        watermark, reach = mark.watermark or horizon, mark.reach or horizon
        mark = mark.but(reach=reach)
        # With no end, Alpaca sends up to the newest that the plan allows.
        for items in self._pages(subject, sort="asc", start=_stamp(watermark - _NEWS_OVERLAP)):
            watermark = max([watermark, *self._times(items)])
            page = self._page(subject, items, mark.but(watermark=watermark))
            mark = page.mark
            yield page
        mark = mark.but(watermark=max(watermark, horizon))
        if self._since < reach:
            older = self._pages(subject, sort="desc", start=_stamp(self._since), end=_stamp(reach))
            for items in older:
                reach = max(min([reach, *self._times(items)]), self._since)
                # A backfill is too long to remember, and would crowd out the recent items.
                page = self._page(subject, items, mark.but(reach=reach))
                mark = (
                    page.mark
                    if reach > watermark - timedelta(days=3)
                    else page.mark.but(seen=mark.seen)
                )
                yield page
            mark = mark.but(reach=self._since)
        yield Page(with_silence(mark, self._now))

    def _pages(self, ticker: str, **parameters: str) -> Iterator[list[dict[str, Any]]]:
        return self._alpaca.pages(
            "/v1beta1/news", "news", ticker, limit=50, include_content="false", **parameters
        )

    def _times(self, items: list[dict[str, Any]]) -> list[datetime]:
        times = (exact_time(item.get("updated_at")) for item in items)
        return [at for at in times if at and at <= self._now]

    def _page(self, ticker: str, items: list[dict[str, Any]], mark: Mark) -> Page:
        seen = {str(i.get("id")): digest(i.get("headline"), i.get("summary")) for i in items}
        rows = [
            {
                "ticker": ticker,
                # The text and tags that we see are those of its last edit.
                "published_at": item.get("updated_at"),
                "title": item.get("headline"),
                **{name: item.get(name) for name in ("summary", "url", "source", "created_at")},
            }
            for item in items
            if mark.seen.get(key := str(item.get("id"))) != seen[key]
        ]
        return Page(with_times(mark.having_seen(seen), self._times(items)), rows)


def _symbol(ticker: str) -> str:
    return ticker.replace("-", ".")


def _stamp(at: datetime) -> str:
    return at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _refusal(status: int, body: bytes) -> SourceError | None:
    """Alpaca's own words are left out, in case they repeat a key."""
    if status == 403 and b"subscription" in body:
        return RefusedError("the Alpaca plan does not cover this data (HTTP 403)")
    if status in (401, 403):
        return RefusedError(
            f"Alpaca refuses the keys (HTTP {status}); check {' and '.join(KEY_VARIABLES)}"
        )
    if status == 400 and b"symbol" in body:
        return UnknownSymbolError("Alpaca has no such symbol")
    return None
