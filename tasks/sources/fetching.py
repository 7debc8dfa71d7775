"""Running one source over its tickers, into the spool."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime

from tasks.loading.spool import write_rows
from tasks.sources.marks import marks_folder, read_marks, write_mark
from tasks.sources.source import (
    Mark,
    RefusedError,
    Source,
    SourceError,
    TransientError,
    UnknownSymbolError,
)
from warehouse.errors import WarehouseError
from warehouse.home import Home
from warehouse.lock import hold

_WORKERS = 4
# After this many tickers in a row have used up their tries, the rest wait for the next run.
_FAILURES_TO_STOP = 5
_LOCK_SECONDS = 300


@dataclass
class Fetch:
    """One pass of one source."""

    home: Home
    source: Source
    now: datetime
    rows: int = 0
    marks: dict[str, Mark] = field(default_factory=dict)
    _failures: int = 0
    _interrupted: bool = False
    _stopped: str | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def run(self, subjects: Sequence[str], advance: Callable[[int], object]) -> None:
        """Afterwards `marks` has each subject's state; no failure of a service is raised."""
        lock = marks_folder(self.home) / f"{self.source.name}.lock"
        try:
            with hold(lock, f"fetching {self.source.name}", _LOCK_SECONDS):
                known = read_marks(self.home, self.source.name)
                self.marks = {subject: known.get(subject, Mark()) for subject in subjects}
                # Those that a cut-short pass left out go first.
                never = datetime.min.replace(tzinfo=UTC)
                order = sorted(subjects, key=lambda subject: self.marks[subject].tried_at or never)
                with ThreadPoolExecutor(_WORKERS) as pool:
                    for _ in pool.map(self._one, order):
                        advance(1)
        except WarehouseError as busy:
            self.marks = dict.fromkeys(subjects, Mark(state="failed", detail=str(busy)))

    def interrupt(self) -> None:
        """Stop after the pages in flight."""
        self._interrupted = True

    def _one(self, subject: str) -> None:
        if self._interrupted:
            return
        before = self.marks[subject]
        if self._stopped:
            self._keep(subject, before.but(state="failed", detail=self._stopped))
            return
        try:
            for page in self.source.fetch(subject, before.but(tried_at=self.now)):
                # Rows first: a crash in between fetches them again, and loses nothing.
                if page.rows:
                    write_rows(self.home, self.source.kind, self.source.name, subject, page.rows)
                self._keep(subject, page.mark, len(page.rows))
                if self._interrupted:
                    return
            self._failures = 0
        except SourceError as error:
            self._fail(subject, error)
        # A reply of a shape that nobody foresaw must not cost the other tickers theirs.
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            self._fail(subject, SourceError(f"the reply made no sense ({type(error).__name__})"))

    def _fail(self, subject: str, error: SourceError) -> None:
        with self._lock:
            self._failures += isinstance(error, TransientError)
            if isinstance(error, RefusedError) or self._failures >= _FAILURES_TO_STOP:
                self._stopped = self._stopped or str(error)
        state = "unknown" if isinstance(error, UnknownSymbolError) else "failed"
        failed = self.marks[subject].but(state=state, detail=str(error), tried_at=self.now)
        self._keep(subject, failed)

    def _keep(self, subject: str, mark: Mark, rows: int = 0) -> None:
        before = self.marks[subject]
        mark = mark.but(
            since=before.since if before.since and before.state == mark.state else self.now
        )
        write_mark(self.home, self.source.name, subject, mark)
        with self._lock:
            self.marks[subject] = mark
            self.rows += rows
