"""Importing files: read, check, load, and say what became of every row."""

import codecs
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from models.errors import UserError
from tasks.files import fnspid
from tasks.files.columns import check_fields
from tasks.files.members import FORMAT_NAMES, Member, find_files, is_archive, unpack
from tasks.files.options import ImportOptions, Kind
from tasks.files.reader import Context
from tasks.files.tables import explaining
from tasks.files.tickers import normalise_ticker
from tasks.loading.commit import commit
from tasks.loading.meter import Meter
from tasks.loading.renames import rename_stored
from tasks.loading.staging import FILES, Staging
from tasks.loading.summary import summarise
from tasks.market import MarketSettings, sync_market
from tasks.progress import progress
from tasks.step import Outcome
from warehouse.calendar import timezone
from warehouse.store import Warehouse


def import_files(
    wh: Warehouse,
    kind: Kind,
    paths: Sequence[str | Path],
    market: MarketSettings,
    now: datetime,
    **options: Any,
) -> Outcome:
    """Import files and folders; `options` are the fields of `ImportOptions`.

    Each file is a batch. One that is refused or mostly bad loads nothing and is a problem of the
    outcome, and the others load. If all are refused, that is an error.
    """
    chosen = checked(kind, ImportOptions(**options))
    files = [(member, Path(path).is_dir()) for path in paths for member in find_files(path)]
    sync_market(wh, market, now)
    with loading(wh, kind, market, now) as load:
        with progress("Importing, per cent", 100) as advance:
            meter = Meter(len(files), advance)
            load.staging.on_chunk = meter.tick
            for member, in_folder in files:
                load.add(meter.watch(member), chosen, skip_others=in_folder)
        if not load.staging.batches:
            wanted = "for the universe's tickers" if load.left_out else f"in {FORMAT_NAMES}"
            raise UserError(f"Found no files {wanted} in {', '.join(map(str, paths))}.")
        outcome = load.finish(", ".join(map(str, paths))[:500])
    if all(batch.refusal for batch in load.staging.batches):
        raise UserError("\n".join(outcome.problems))
    return outcome


def checked(kind: Kind, options: ImportOptions) -> ImportOptions:
    """The options with the ticker normalised, or an error that names the wrong one."""
    check_fields(kind, options.columns)
    try:
        ZoneInfo(options.timezone or "UTC")
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise UserError(
            f"There is no time zone {options.timezone!r}. Use a name such as America/New_York."
        ) from None
    try:
        codecs.lookup(options.encoding or "utf-8")
    except LookupError:
        raise UserError(
            f"There is no encoding {options.encoding!r}. Use a name such as cp1252 or gb18030."
        ) from None
    if options.ticker is None:
        return options
    if not (ticker := normalise_ticker(options.ticker)):
        raise UserError(f"{options.ticker!r} is not a ticker. Give one, such as --ticker BRK-B.")
    return replace(options, ticker=ticker)


class Load:
    """Files of one kind on their way into the warehouse, in one transaction."""

    def __init__(self, wh: Warehouse, market: MarketSettings, staging: Staging) -> None:
        self.staging = staging
        self.left_out = 0
        self._wh = wh
        self._market = market
        self._others: list[str] = []

    def add(
        self, file: Member, options: ImportOptions, feed: str = FILES, skip_others: bool = False
    ) -> None:
        """Read and check a file, or those of an archive. `skip_others`: of unknown formats."""
        universe = () if options.all_tickers else self.staging.context.universe
        for member in self._unpacked(file):
            if member.format is None and (skip_others or is_archive(file)):
                self._others.append(member.origin)
            elif fnspid.is_unwanted_history(member, universe):
                self.left_out += 1
            else:
                self.staging.add(member, options, feed)

    def finish(self, origin: str) -> Outcome:
        self.staging.flush()
        with self._wh.write(f"loading {self.staging.kind}") as db:
            moved = rename_stored(db, self._market.renames) if self._market.renames else []
            findings = commit(db, self.staging, self._market.renames, origin)
        if findings.changed:
            from tasks.quality.data_docs import write_data_docs

            write_data_docs(self._wh.home, self.staging.suite, origin, self.staging.now)
        outcome = summarise(self.staging, findings, self._others, self.left_out)
        outcome.notes += moved
        return outcome

    def _unpacked(self, file: Member) -> Iterable[Member]:
        try:
            with explaining(file.origin):
                yield from unpack(file)
        except UserError as refusal:
            self.staging.refuse(file.origin, str(refusal))


@contextmanager
def loading(wh: Warehouse, kind: Kind, market: MarketSettings, now: datetime) -> Iterator[Load]:
    with wh.read() as db:
        zone = timezone(db)
        sessions = db.sql("SELECT day, close_at, cutoff_at FROM sessions").df()
        priced = [
            ticker for (ticker,) in db.execute("SELECT DISTINCT ticker FROM prices").fetchall()
        ]
    universe = {*(market.tickers or priced)}
    universe |= {rename.old for rename in market.renames if universe}
    context = Context(zone.key, now.astimezone(zone).date(), universe)
    wh.home.cache.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="import-", dir=wh.home.cache) as folder:
        yield Load(wh, market, Staging(wh.home, Path(folder), kind, context, sessions, now))
