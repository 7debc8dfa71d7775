"""RSS and Atom feeds of news or posts."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import Any
from urllib.parse import quote, urlsplit

from tasks.files.options import Kind
from tasks.files.stamp_formats import parse_stamp
from tasks.files.text import strip_html
from tasks.files.tickers import cashtags
from tasks.sources.items import digest, exact_time, with_silence, with_times
from tasks.sources.source import (
    EVERY_TICKER,
    Mark,
    Page,
    SourceError,
    TransientError,
    UnknownSymbolError,
)
from tasks.sources.web import Web

YAHOO_HOST = "https://feeds.finance.yahoo.com"
YAHOO_PATH = "/rss/2.0/headline?s={ticker}&region=US&lang=en-US"
# An item may reach a feed this long after its stamp without counting as added later.
_FEED_LAG = timedelta(minutes=30)
_WHOLE = re.compile(rb"</(rss|feed|rdf:RDF)\s*>")


def feed_name(kind: Kind, url: str) -> str:
    """Names a feed without its path and query, which may hold a token."""
    return f"{re.sub(r'[^a-z0-9.]', '', urlsplit(url).hostname or '')}-{digest(kind, url)[:6]}"


class Feed:
    """A feed holds only current items, so its watermark is the time of the last good poll."""

    def __init__(self, name: str, kind: Kind, url: str, web: Web, now: datetime) -> None:
        self.name = name
        self.kind = kind
        self._url = url
        self._web = web
        self._now = now

    def subjects(self, tickers: Sequence[str]) -> Sequence[str]:
        return tickers if "{ticker}" in self._url else [EVERY_TICKER]

    def fetch(self, subject: str, mark: Mark) -> Iterator[Page]:
        url = re.sub(
            r"\$\{(\w+)\}", _from_environment, self._url.replace("{ticker}", quote(subject))
        )
        entries = self._web.get(url, _entries)
        if [entry for entry in entries if "RSS feed not found" in entry.get("title", "")]:
            raise UnknownSymbolError("the feed has no such symbol")
        rows, seen, times = [], {}, []
        for entry in entries:
            title, body = entry.get("title", ""), entry.get("summary", "")
            key = digest(entry.get("id") or entry.get("link") or (title, body))
            seen[key] = digest(title, body)
            written, at = _stamp(entry)
            times += [at] if at and at <= self._now else []
            if mark.seen.get(key) == seen[key]:
                continue
            # Neither an edit nor an item that the last poll did not show is backdated.
            added_late = at and mark.watermark and at < mark.watermark - _FEED_LAG
            if at and (key in mark.seen or added_late):
                written = self._now.isoformat()
            rows += self._rows(subject, entry, written)
        mark = with_times(mark.having_seen(seen), times)
        mark = mark.but(watermark=self._now, reach=mark.reach or self._now)
        yield Page(with_silence(mark, self._now), rows)

    def _rows(self, subject: str, entry: Any, written: str) -> list[dict[str, str | None]]:
        title, body = entry.get("title", ""), entry.get("summary", "")
        text = _post_text(strip_html(title), strip_html(body))
        fields = {"title": title, "summary": body, "url": entry.get("link")}
        if self.kind == "posts":
            post_id = f"{self.name}-{digest(entry.get('id') or entry.get('link') or text)}"
            fields = {"post_id": post_id, "author": entry.get("author"), "text": text}
        tickers = cashtags(text) if subject == EVERY_TICKER else [subject]
        return [{"ticker": ticker, "published_at": written, **fields} for ticker in tickers]


def _entries(body: bytes) -> list[Any]:
    import feedparser

    # Given bytes or a string, feedparser may take them for a path or an address.
    feed = feedparser.parse(io.BytesIO(body), sanitize_html=False, resolve_relative_uris=False)
    if not feed.get("version"):
        raise TransientError("the reply is not a feed; it may be a block page")
    if feed.bozo and not _WHOLE.search(body):
        raise TransientError("the feed is cut short")
    return list(feed.entries)


def _stamp(entry: Any) -> tuple[str, datetime | None]:
    """The later of an entry's two times. feedparser's own reading takes no zone for UTC."""
    texts = [dict(entry).get(name) for name in ("published", "updated")]
    if times := [at for text in texts if (at := exact_time(text))]:
        return max(times).isoformat(), max(times)
    text = texts[0] or texts[1] or ""
    readable = parse_stamp(text, None)
    return text if type(readable) is date or not text else f"{text} (not a time with a zone)", None


def _post_text(title: str, body: str) -> str:
    """Microblogs repeat the start of a post as its title."""
    return body if body.startswith(title.rstrip(".… ")) else f"{title} {body}".strip()


def _from_environment(variable: re.Match[str]) -> str:
    if variable[1] not in os.environ:
        raise SourceError(f"its address needs the environment variable {variable[1]}")
    return quote(os.environ[variable[1]].strip(), safe="")
