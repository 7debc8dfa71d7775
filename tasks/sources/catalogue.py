"""The sources that a home's settings and the keys at hand call for."""

import threading
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from duckdb import DuckDBPyConnection

from tasks.files.options import Kind
from tasks.market import MarketSettings
from tasks.sources.alpaca import Alpaca, AlpacaNews, has_keys
from tasks.sources.bars import Bar, BarSource
from tasks.sources.feeds import YAHOO_HOST, YAHOO_PATH, Feed, feed_name
from tasks.sources.settings import SourceSettings
from tasks.sources.source import Source
from tasks.sources.web import Web
from warehouse.home import Home

if TYPE_CHECKING:
    from tasks.sources.yahoo import Yahoo

_US_EXCHANGES = {"XNYS", "XNAS", "XASE", "ARCX", "BATS", "NYSE", "NASDAQ"}


class Catalogue:
    """Sources for a pull at `now` that reaches back at least to `since`."""

    def __init__(
        self,
        home: Home,
        settings: SourceSettings,
        market: MarketSettings,
        now: datetime,
        since: date | None = None,
    ) -> None:
        self._home = home
        self._settings = settings
        self._now = now
        self._since = since or now.date()
        # Bars and news share one client, since they share one rate limit.
        self._alpaca = Alpaca(settings, now)
        self._alpaca_serves = has_keys() and market.exchange in _US_EXCHANGES
        self._lock = threading.Lock()

    def prices(self, db: DuckDBPyConnection) -> list[Source]:
        """One source at most: two services' adjustments never quite agree."""
        name = self._settings.prices
        if name == "off":
            return []
        if name == "auto":
            name = "alpaca" if self._alpaca_serves else "yahoo"
        history = self._alpaca.history if name == "alpaca" else self._yahoo_history
        start = self._now.date() - timedelta(days=365 * self._settings.history_years)
        return [BarSource(f"{name}-prices", history, db, self._now, min(start, self._since))]

    def texts(self) -> list[Source]:
        settings = self._settings
        urls: dict[Kind, tuple[str, ...]] = {
            "news": settings.news_feeds,
            "posts": settings.post_feeds,
        }
        feeds = {feed_name(kind, url): (kind, url) for kind in urls for url in urls[kind]}
        if settings.yahoo_news:
            feeds["yahoo-news"] = (
                "news",
                (settings.yahoo_url or YAHOO_HOST).rstrip("/") + YAHOO_PATH,
            )
        sources: list[Source] = [
            Feed(name, kind, url, Web(settings), self._now) for name, (kind, url) in feeds.items()
        ]
        if self._alpaca_serves and settings.alpaca_news_days:
            start = self._now - timedelta(days=settings.alpaca_news_days)
            start = min(start, datetime.combine(self._since, time(), UTC))
            sources.append(AlpacaNews(self._alpaca, self._now, start))
        return sources

    def _yahoo_history(self, ticker: str, start: date, end: date) -> dict[date, Bar]:
        with self._lock:
            yahoo = self._yahoo
        return yahoo.history(ticker, start, end)

    @cached_property
    def _yahoo(self) -> "Yahoo":
        """yfinance takes a second to import, and most pulls need no prices."""
        from tasks.sources.yahoo import Yahoo

        return Yahoo(self._settings, self._home.cache / "yfinance")
