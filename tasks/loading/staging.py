"""Reading and checking files without the lock, into scratch Parquet that one transaction loads."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from models.errors import UserError
from tasks.files import options as limits
from tasks.files.members import Member
from tasks.files.options import ImportOptions, Kind
from tasks.files.reader import Context, Rows, read_rows
from tasks.quality.rules import ROW_RULES, with_derived
from tasks.quality.suite import Check, Suite, import_meanwhile
from warehouse.home import Home

# The `source` of texts that name none. It stays the same from file to file, for the drift check.
FILES = "import"
_EXAMPLES = 3
_HELD_CHUNKS = 5


@dataclass
class Batch:
    """One file, and what became of its rows: read = loaded + repeats + quarantined."""

    number: int
    origin: str
    options: ImportOptions
    feed: str = FILES
    read: int = 0
    loaded: int = 0
    quarantined: int = 0
    skipped: int = 0
    refusal: str | None = None
    failed: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def repeats(self) -> int:
        return self.read - self.loaded - self.quarantined

    @property
    def trouble(self) -> str | None:
        """Why nothing of it was loaded, if so."""
        if not self.failed:
            return self.refusal
        remedy = " Correct the file, or import its sound rows with --max-bad 1."
        return (
            f"{self.origin}: most of its rows are bad, so nothing was loaded. The table quarantine "
            f"has the reasons.{remedy if self.feed == FILES else ''}"
        )


class Staging:
    """Holds a bounded number of rows in memory, whatever the size of the files."""

    def __init__(
        self,
        home: Home,
        folder: Path,
        kind: Kind,
        context: Context,
        sessions: pd.DataFrame,
        now: datetime,
    ) -> None:
        self.kind = kind
        self.now = now
        self.batches: list[Batch] = []
        self.files: list[str] = []
        self._home = home
        self._folder = folder
        self.context = context
        self._sessions = sessions
        self._held: list[tuple[Batch, Rows]] = []
        self._held_bytes = 0
        self._staged = 0
        self.on_chunk: Callable[[], None] = lambda: None

    @cached_property
    def suite(self) -> Suite:
        return Suite(self._home, self.kind, ROW_RULES[self.kind])

    def add(self, member: Member, options: ImportOptions, feed: str = FILES) -> None:
        batch = Batch(len(self.batches), member.origin, options, feed)
        self.batches.append(batch)
        chunks = read_rows(member, self.kind, options, self.context, batch.notes)
        while True:
            # Only the reader's errors are this file's fault; those of the suite stop the import.
            try:
                rows = next(chunks)
            except StopIteration:
                return
            except UserError as refusal:
                batch.refusal = str(refusal)
                return
            import_meanwhile()
            self.on_chunk()
            batch.read += len(rows.values)
            batch.skipped += rows.skipped
            if len(rows.values):
                self._held.append((batch, rows))
                self._held_bytes += rows.raw.cells.nbytes
            if self._held_bytes >= _HELD_CHUNKS * limits.CHUNK_BYTES:
                self.flush()

    def refuse(self, origin: str, refusal: str) -> None:
        self.batches.append(Batch(len(self.batches), origin, ImportOptions(), refusal=refusal))

    def flush(self) -> None:
        """Check the rows held, those of many small files at once, and write them out."""
        if not self._held:
            return
        values = pa.concat_tables(rows.values for _, rows in self._held)
        frame = with_derived(
            self.kind, values.to_pandas(date_as_object=False), self._sessions, self.now
        )
        failures = [(check, at) for check, at in self.suite.validate(frame) if check.critical]
        broken = np.full(len(values), -1)
        for number, (_, positions) in reversed(list(enumerate(failures))):
            broken[positions] = number
        parts, start = [], 0
        for batch, rows in self._held:
            part = broken[start : start + len(rows.values)]
            parts.append(self._judged(batch, rows, part, [check for check, _ in failures]))
            start += len(part)
        table = pa.concat_tables(parts).drop_columns("flaw")
        table = table.append_column("position", pa.array(np.arange(len(table)) + self._staged))
        path = self._folder / f"{len(self.files)}.parquet"
        pq.write_table(
            table, path, 65_536, compression=None, use_dictionary=False, write_statistics=False
        )
        self.files.append(str(path))
        self._staged += len(table)
        self._held, self._held_bytes = [], 0

    def _judged(
        self, batch: Batch, rows: Rows, broken: np.ndarray, checks: list[Check]
    ) -> pa.Table:
        """The rows with their batch and, for those that failed, the reason and the source."""
        bad = broken >= 0
        # A sound bar may still be refused for its basis, so it keeps its source too.
        kept = bad | (self.kind == "prices")
        indices = pa.array(np.flatnonzero(kept))
        sources = rows.as_they_came(indices)
        flaws = rows.values["flaw"].take(indices).to_pylist()
        reasons = [
            None if number < 0 else flaw or _reason(checks[number], source, rows.columns)
            for number, source, flaw in zip(broken[kept], sources, flaws, strict=True)
        ]
        raw = [json.dumps(source, ensure_ascii=False) for source in sources]
        table = rows.values.append_column("batch", pa.repeat(batch.number, len(bad)))
        for name, texts in (("reason", reasons), ("raw", raw)):
            empty = pa.nulls(len(bad), pa.string())
            column = pc.replace_with_mask(empty, pa.array(kept), pa.array(texts, pa.string()))
            table = table.append_column(name, column)
        return table


def _reason(check: Check, source: dict[str, str | None], columns: dict[str, str]) -> str:
    value = (source.get(columns.get(check.shows or "", "")) or "").strip()[:60]
    if value and len(check.examples) < _EXAMPLES and value not in check.examples:
        check.examples.append(value)
    return f"{check.reason}: {value}" if value else check.reason
