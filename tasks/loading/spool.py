"""The spool: rows that sources have fetched, waiting for the next run to check and load them."""

import json
import time
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from urllib.parse import quote, unquote

from models.errors import UserError
from tasks.files.members import local_file
from tasks.files.options import KINDS, ImportOptions, Kind
from tasks.loading.inbox import HINT, Inbox
from tasks.loading.renames import rename_stored
from tasks.loading.status import record_states
from tasks.market import MarketSettings
from tasks.step import Outcome
from warehouse.files import atomic_path
from warehouse.home import Home
from warehouse.lock import hold
from warehouse.store import Warehouse

_FROM_A_SOURCE = ImportOptions(decimal="point", encoding="utf-8", exact_times=True)


def write_rows(
    home: Home, kind: Kind, source: str, subject: str, rows: Sequence[Mapping[str, object]]
) -> None:
    name = f"{time.time_ns()} {source} {quote(subject, safe='')}.jsonl"
    with atomic_path(home.spool / kind / name) as partial_file:
        partial_file.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def load_spool(wh: Warehouse, market: MarketSettings, now: datetime) -> Outcome:
    """Check and load what the sources and the inbox have queued. A file goes only once it is in."""
    outcome = Outcome("")
    summaries = []
    with hold(wh.home.spool / "loading.lock", "loading the spool", wh.lock_timeout):
        inbox = Inbox(wh.home)
        waiting = inbox.waiting()
        for kind in KINDS:
            spooled = sorted((wh.home.spool / kind).glob("*.jsonl"))
            if not spooled and not waiting[kind]:
                continue
            try:
                loaded = _load(wh, kind, market, now, spooled, inbox, waiting[kind])
            except UserError as error:
                loaded = Outcome(f"{kind} wait in the spool", problems=[str(error)])
            summaries.append(loaded.summary)
            outcome.notes += loaded.notes
            outcome.problems += loaded.problems
        outcome.problems += inbox.unsorted
        outcome.notes += [HINT] if any(" --" in why for why in inbox.failures.values()) else []
        record_states(wh, inbox.failures, now)
    if market.renames:
        with wh.write("renaming tickers") as db:
            outcome.notes += rename_stored(db, market.renames)
    outcome.summary = "; ".join(summaries) or "nothing new"
    return outcome


def _load(
    wh: Warehouse,
    kind: Kind,
    market: MarketSettings,
    now: datetime,
    spooled: list[Path],
    inbox: Inbox,
    dropped: list[Path],
) -> Outcome:
    from tasks.loading.importing import checked, loading

    sources = {"inbox"} if dropped else set()
    with loading(wh, kind, market, now) as load:
        for path in spooled:
            _, source, subject = path.stem.split(" ")
            sources.add(source)
            member = local_file(path, f"{source} {unquote(subject)}", path.name)
            load.add(member, _FROM_A_SOURCE, source)
        pulled = list(load.staging.batches)
        batches = {}
        for path in dropped:
            first = len(load.staging.batches)
            member = local_file(path, wh.home.relative(path))
            load.add(member, checked(kind, inbox.options))
            batches[path] = load.staging.batches[first:]
        outcome = load.finish(", ".join(sorted(sources)))
    for path, batch in zip(spooled, pulled, strict=True):
        if batch.refusal:
            path.rename(path.with_suffix(".refused"))
        else:
            path.unlink()
    inbox.settle(batches)
    return outcome
