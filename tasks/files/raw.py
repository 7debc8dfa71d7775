"""A table as its file has it, before any value is interpreted."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from tasks.files import options

# How many known columns a row would have, were it the header.
HeaderScore = Callable[[Sequence[str]], int]
# A row's line number, its cells, and what is wrong with its shape, if anything.
Row = tuple[int, list[str], str | None]


@dataclass(frozen=True)
class RawChunk:
    """Some rows. `cells` has one column for each of the table's names, in order."""

    cells: pa.Table
    rows: pa.Array
    flaws: pa.Array


@dataclass
class RawTable:
    names: list[str]
    chunks: Iterator[RawChunk]
    # Whether the format itself settles that 1.234 has a decimal point.
    decimal_point: bool = True
    sheet: str | None = None
    notes: list[str] = field(default_factory=list)


def in_chunks(names: list[str], rows: Iterable[Row]) -> Iterator[RawChunk]:
    """Gathers rows of text into chunks of bounded size."""
    held: list[Row] = []
    size = 0
    for row in rows:
        held.append(row)
        # A Python string costs some 50 bytes beyond its text.
        size += sum(map(len, row[1])) + 50 * len(names)
        if size >= options.CHUNK_BYTES:
            yield _chunk(names, held)
            held, size = [], 0
    if held:
        yield _chunk(names, held)


def _chunk(names: list[str], rows: list[Row]) -> RawChunk:
    numbers, cells, flaws = zip(*rows, strict=True)
    columns = [pa.array(column, pa.string()) for column in zip(*cells, strict=True)]
    return RawChunk(
        pa.table(columns, names=names), pa.array(numbers, pa.int64()), pa.array(flaws, pa.string())
    )
