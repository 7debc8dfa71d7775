"""Fetching from every source at once. One that fails costs only its own rows."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime

from duckdb import DuckDBPyConnection

from tasks.loading.inbox import queue_inbox
from tasks.loading.wording import listed
from tasks.market import MarketSettings
from tasks.moment import Moment
from tasks.progress import progress
from tasks.sources.catalogue import Catalogue
from tasks.sources.fetching import Fetch
from tasks.sources.marks import set_in_use
from tasks.sources.settings import SourceSettings
from tasks.sources.source import Source
from tasks.step import Event, Outcome
from warehouse.home import Home
from warehouse.store import Warehouse

_NO_TICKERS = "No tickers to fetch: list some under [market] in newstape.toml, or import prices."
_NO_PAST = (
    "Free feeds have no past, so the models read prices alone until news has built up. For a "
    "history, set Alpaca keys and run `newstape backfill`, or import FNSPID: `newstape import "
    "news hf://datasets/Zihan1004/FNSPID/Stock_news/All_external.csv`."
)


def pull(
    wh: Warehouse,
    settings: SourceSettings,
    market: MarketSettings,
    moment: Moment,
    since: date | None = None,
) -> Outcome:
    """Spool what is new at the sources and in the inbox. `since` reaches back to that day."""
    if moment.as_of:
        return Outcome("nothing is pulled for a past day")
    queued = queue_inbox(wh.home, settings.inbox)
    outcome = Outcome("live sources are off")
    sources: list[Source] = []
    tickers: list[str] = []
    if settings.enabled:
        catalogue = Catalogue(wh.home, settings, market, moment.now, since)
        with wh.read() as db:
            tickers = _tickers(db, market, moment.now)
            sources = catalogue.prices(db) + catalogue.texts()
            is_new = not db.execute("SELECT 1 FROM news LIMIT 1").fetchall()
        outcome = _fetch(wh.home, sources, tickers, moment.now)
        if is_new and tickers and not since:
            outcome.notes.append(_NO_PAST)
    set_in_use(wh.home, {source.name: source.subjects(tickers) for source in sources})
    if queued:
        outcome.summary += f"; {queued:,} new in the inbox"
    return outcome


def poll(wh: Warehouse, settings: SourceSettings, market: MarketSettings, now: datetime) -> Outcome:
    """Spool new texts, which feeds soon forget. It reads only the snapshot, so it never waits."""
    if not settings.enabled:
        return Outcome("live sources are off")
    with wh.snapshot() as db:
        tickers = _tickers(db, market, now)
    return _fetch(wh.home, Catalogue(wh.home, settings, market, now).texts(), tickers, now)


def _tickers(db: DuckDBPyConnection, market: MarketSettings, now: datetime) -> list[str]:
    priced = db.execute("SELECT DISTINCT ticker FROM prices").fetchall()
    wanted = set(market.tickers or (ticker for (ticker,) in priced))
    gone = {ticker for ticker, last_day in market.delisted.items() if last_day < now.date()}
    return sorted(wanted - gone)


def _fetch(home: Home, sources: Sequence[Source], tickers: list[str], now: datetime) -> Outcome:
    passes = [(Fetch(home, source, now), source.subjects(tickers)) for source in sources]
    total = sum(len(subjects) for _, subjects in passes)
    with progress("Fetching", total) as advance, ThreadPoolExecutor(len(passes) or 1) as pool:
        try:
            for job in [pool.submit(fetch.run, subjects, advance) for fetch, subjects in passes]:
                job.result()
        finally:
            for fetch, _ in passes:
                fetch.interrupt()
    counts = [f"{fetch.rows:,} rows from {fetch.source.name}" for fetch, _ in passes]
    outcome = Outcome(
        ", ".join(counts) or "no source is set", notes=[] if tickers else [_NO_TICKERS]
    )
    for fetch, _ in passes:
        _report(fetch, outcome)
    return outcome


def _report(fetch: Fetch, outcome: Outcome) -> None:
    groups = defaultdict(list)
    for subject, mark in sorted(fetch.marks.items()):
        if mark.state != "ok":
            groups[mark.state, mark.detail].append(subject)
    for (state, detail), subjects in groups.items():
        message = f"{fetch.source.name}, {state} for {listed(subjects)}: {detail}."
        is_usual = state == "empty" and fetch.source.kind != "prices"
        (outcome.notes if is_usual else outcome.problems).append(message)
        if newly := [s for s in subjects if not is_usual and fetch.marks[s].since == fetch.now]:
            payload = {"source": fetch.source.name, "tickers": newly}
            outcome.events.append(Event(f"newstape.source.{state}", message, payload))
