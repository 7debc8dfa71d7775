"""Price tables with a group of columns for each ticker, as yfinance and quantmod write them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from tasks.files.columns import match_columns
from tasks.files.raw import RawChunk, RawTable
from tasks.files.text import as_text
from tasks.files.tickers import normalise_ticker

_FIELD = "(?i:adj[ _.]?close|adjusted|open|high|low|close|volume)"
_PAIRS = [
    re.compile(pattern)
    for pattern in (
        rf"\('(?P<field>{_FIELD})', '(?P<ticker>.+)'\)",
        rf"\('(?P<ticker>.+)', '(?P<field>{_FIELD})'\)",
        rf"(?P<field>{_FIELD})[_ ](?P<ticker>[^a-z]+)",
        rf"(?P<ticker>[^a-z]+?)[_. ](?P<field>{_FIELD})",
    )
]


def split_name(name: str) -> tuple[str, str] | None:
    """`('Close', 'AAPL')`, `Close_AAPL` and `AAPL.Close` give the field and the ticker."""
    for pattern in _PAIRS:
        if (pair := pattern.fullmatch(name)) and normalise_ticker(pair["ticker"]):
            return pair["field"], pair["ticker"]
    return None


def lengthen(table: RawTable) -> RawTable:
    """One row for each ticker and day. A table that is already so is returned as it is."""
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    for index, name in enumerate(table.names):
        if pair := split_name(name):
            groups[pair[1]][pair[0]] = index
    found = match_columns("prices", table.names, {})
    if not groups or "open" in found or "day" not in found:
        return table
    day = table.names.index(found["day"])
    fields = [*dict.fromkeys(field for group in groups.values() for field in group)]
    names = ["Date", "Ticker", *fields]

    def of_ticker(chunk: RawChunk, ticker: str) -> RawChunk:
        count, group = len(chunk.rows), groups[ticker]
        values = [
            as_text(chunk.cells[group[field]]) if field in group else pa.nulls(count, pa.string())
            for field in fields
        ]
        cells = pa.table([chunk.cells[day], pa.repeat(ticker, count), *values], names=names)
        # The table has a row for every day on which any of its tickers traded.
        traded = reduce(pc.or_, map(pc.is_valid, values))
        return RawChunk(cells.filter(traded), chunk.rows.filter(traded), chunk.flaws.filter(traded))

    def chunks() -> Iterator[RawChunk]:
        for chunk in table.chunks:
            parts = [of_ticker(chunk, ticker) for ticker in groups]
            yield RawChunk(
                pa.concat_tables(part.cells for part in parts),
                pa.concat_arrays([part.rows for part in parts]),
                pa.concat_arrays([part.flaws for part in parts]),
            )

    return replace(table, names=names, chunks=chunks())
