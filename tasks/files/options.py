"""What a user can tell an import, and the limits that every import keeps to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["prices", "news", "posts"]
DateOrder = Literal["mdy", "dmy", "ymd"]
KINDS: tuple[Kind, ...] = ("prices", "news", "posts")

MAX_FIELD_CHARS = 16_000_000
MAX_UNPACKED_BYTES = 64 * 1024**3
MAX_PACKING_RATIO = 200
# The ratio is judged only past this size, since a small regular file can pack very well.
PACKING_RATIO_FROM_BYTES = 128 * 1024**2
# JSON documents and workbooks cannot be streamed whole.
MAX_DOCUMENT_BYTES = 512 * 1024**2

CHUNK_ROWS = 100_000
CHUNK_BYTES = 32 * 1024**2


@dataclass(frozen=True)
class ImportOptions:
    """The options of `newstape import`; each field has the name of its flag."""

    ticker: str | None = None
    timezone: str | None = None
    date_order: DateOrder | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    exact_times: bool = False
    all_tickers: bool = False
    replace: bool = False
    max_bad: float = 0.5
