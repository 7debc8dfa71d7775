"""What a source is, what it remembers, and how it fails."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Protocol

from pydantic import BaseModel

from tasks.files.options import Kind

EVERY_TICKER = "*"
_REMEMBERED = 2_000

State = Literal["ok", "empty", "silent", "unknown", "failed"]


class Mark(BaseModel, frozen=True):
    """How far a source has got for one ticker. All from `reach` to `watermark` is fetched."""

    state: State = "empty"
    detail: str | None = None
    since: datetime | None = None
    tried_at: datetime | None = None
    reach: datetime | None = None
    watermark: datetime | None = None
    newest_at: datetime | None = None
    longest_gap_days: float = 0
    # Digests of the latest items by id, to tell a re-fetch from an edit.
    seen: dict[str, str] = {}

    def but(self, **changes: object) -> "Mark":
        return self.model_copy(update=changes)

    def having_seen(self, items: dict[str, str]) -> "Mark":
        older = [(key, digest) for key, digest in self.seen.items() if key not in items]
        return self.but(seen=dict(older[-_REMEMBERED:]) | items)


@dataclass(frozen=True)
class Page:
    """The mark to keep once `rows`, as text under the warehouse's column names, are spooled."""

    mark: Mark
    rows: list[dict[str, str | None]] = field(default_factory=list)


class Source(Protocol):
    name: str
    kind: Kind

    def subjects(self, tickers: Sequence[str]) -> Sequence[str]:
        """What it is asked for, one at a time: these tickers, or EVERY_TICKER."""

    def fetch(self, subject: str, mark: Mark) -> Iterator[Page]:
        """What has come since `mark`. Raises SourceError; pages yielded before that are kept."""


class SourceError(Exception):
    """A request failed, and trying again at once would not help."""


class TransientError(SourceError):
    """Throttling, a timeout or a server's fault. `wait` is what the server asked, in seconds."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class UnknownSymbolError(SourceError):
    """The service said that it has no such symbol."""


class RefusedError(SourceError):
    """The service refuses the keys, so it is asked for nothing more."""
