"""A file's rows as typed columns. A value that cannot be read becomes null, for the checks."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from models.errors import UserError
from tasks.files import fnspid
from tasks.files.columns import REQUIRED, match_columns, require_columns
from tasks.files.members import Member, is_archive, unpack
from tasks.files.numbers import NumberReader
from tasks.files.options import ImportOptions, Kind
from tasks.files.raw import RawChunk, RawTable
from tasks.files.stamps import StampReader
from tasks.files.tables import explaining, open_tables
from tasks.files.text import as_text, map_distinct, plain_text
from tasks.files.tickers import cashtags, split_tickers, ticker_in_name
from tasks.files.wide import lengthen, split_name

_TICKER_LISTS = pa.list_(pa.string())
_NOTHING = pa.array(["-", "--", "n/a", "na", "nan", "none", "null", "neutral"])
_STANCES = dict.fromkeys(("bull", "long", "buy", "positive", "看多"), "bullish")
_STANCES |= dict.fromkeys(("bear", "short", "sell", "negative", "看空"), "bearish")


@dataclass(frozen=True)
class Context:
    """What the home knows that helps to read a file."""

    zone: str
    today: date
    universe: Collection[str]


@dataclass(frozen=True)
class Rows:
    """Typed rows, one for each ticker of each row of the file, and where they came from."""

    values: pa.Table
    raw: RawChunk
    positions: pa.Array
    columns: dict[str, str]
    skipped: int

    def as_they_came(self, indices: pa.Array) -> list[dict[str, str | None]]:
        cells = self.raw.cells.take(self.positions.take(indices))
        names = [name or f"column {at}" for at, name in enumerate(cells.column_names, 1)]
        values = zip(*(column.to_pylist() for column in cells), strict=True)
        return [dict(zip(names, map(_written, row), strict=True)) for row in values]


def _written(value: object) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, default=str, ensure_ascii=False)
    return None if value is None else str(value)


def read_rows(
    member: Member, kind: Kind, options: ImportOptions, context: Context, notes: list[str]
) -> Iterator[Rows]:
    """Streams a file in chunks. Raises UserError if it is unreadable or leaves something open."""

    def score(names: Sequence[str]) -> int:
        fields = [pair[0] if (pair := split_name(name)) else name for name in names]
        return len(match_columns(kind, [*names, *fields], options.columns))

    with explaining(member.origin):
        refusals, read = [], False
        for table in open_tables(member, score, options.encoding):
            table = lengthen(table) if kind == "prices" else table
            try:
                columns = require_columns(kind, table.names, options.columns)
            except UserError as refusal:
                refusals.append(refusal)
                notes.append(f"left out the sheet {table.sheet!r}, which holds no {kind}")
                continue
            read = True
            caster = _Caster(member, kind, table, columns, options, context)
            yield from map(caster.cast, table.chunks)
            notes += table.notes
        if not read:
            raise refusals[0] if refusals else UserError("it is empty. Export it again.")


def kind_of(member: Member, encoding: str | None) -> Kind:
    """What a file holds, judged by its columns."""
    order: tuple[Kind, ...] = ("prices", "news", "posts")

    def score(names: Sequence[str]) -> int:
        return max(len(match_columns(kind, names, {})) for kind in order)

    with explaining(member.origin):
        files = (file for file in unpack(member) if file.format or not is_archive(member))
        for table in (table for file in files for table in open_tables(file, score, encoding)):
            found = {kind: match_columns(kind, lengthen(table).names, {}) for kind in order}
            fitting = [kind for kind in order if set(REQUIRED[kind]) <= set(found[kind])]
            if fitting == ["news", "posts"]:
                if found["news"]["title"].lower() != "text":
                    return "news"
                fitting = ["posts"] if {"stance", "author"} & set(found["posts"]) else []
            if fitting:
                return fitting[0]
        raise UserError(
            "its columns do not show what it holds. Put it in inbox/prices, inbox/news or "
            "inbox/posts."
        )


class _Caster:
    """Casts one table's chunks, holding what was decided about the table as a whole."""

    def __init__(
        self,
        member: Member,
        kind: Kind,
        table: RawTable,
        columns: dict[str, str],
        options: ImportOptions,
        context: Context,
    ) -> None:
        self._kind = kind
        self._columns = columns
        self._numbers = NumberReader(options.decimal, table.decimal_point)
        self._stamps = StampReader(options, context.zone, context.today)
        self._only = None
        if fnspid.is_news(table.names):
            self._stamps.midnight_is_date = True
            if context.universe and not options.all_tickers:
                self._only = pa.array(context.universe, pa.string())
        self._ticker = options.ticker
        self._cashtags_first = False
        if "ticker" in columns and options.ticker:
            table.notes.append("has a ticker column, so --ticker fills only its empty cells")
        if "ticker" not in columns and not options.ticker:
            self._ticker = ticker_in_name(
                table.sheet or "", context.universe, any_case=False
            ) or ticker_in_name(member.stem, context.universe, any_case=kind == "prices")
            if not self._ticker and kind != "posts":
                raise UserError(
                    "neither a column nor its name gives the ticker. Give it with --ticker, or "
                    "name its column with --column ticker=NAME."
                )
            # WSB.csv looks as much like a ticker as TSLA.csv does.
            self._cashtags_first = kind == "posts" and self._ticker not in context.universe
            if self._ticker and self._ticker != member.stem.upper():
                table.notes.append(f"read as {self._ticker}, from its name")

    def cast(self, chunk: RawChunk) -> Rows:
        lists = self._ticker_lists(chunk)
        tickers, positions = lists.flatten(), pc.list_parent_indices(lists)
        listed = len(tickers)
        if self._only is not None:
            wanted = pc.is_in(tickers, self._only)
            tickers, positions = tickers.filter(wanted), positions.filter(wanted)
        used = pa.table({field: chunk.cells[name] for field, name in self._columns.items()})
        if listed != len(chunk.rows) or listed != len(tickers):
            used = used.take(positions)
        cells = dict(zip(used.column_names, used.columns, strict=True))
        values = self._prices(cells) if self._kind == "prices" else self._texts(cells)
        where = {"row_number": chunk.rows.take(positions), "flaw": chunk.flaws.take(positions)}
        table = pa.table({"ticker": tickers, **values, **where})
        return Rows(table, chunk, positions, self._columns, listed - len(tickers))

    def _ticker_lists(self, chunk: RawChunk) -> pa.Array:
        if "ticker" in self._columns:
            cells = pc.fill_null(as_text(chunk.cells[self._columns["ticker"]]), self._ticker or "")
            several = self._kind != "prices"
            return map_distinct(
                cells,
                lambda cell: found if len(found := split_tickers(cell)) == 1 or several else [None],
                _TICKER_LISTS,
            )
        if self._ticker and not self._cashtags_first:
            return pa.repeat(pa.scalar([self._ticker], _TICKER_LISTS), len(chunk.rows))
        texts = pc.fill_null(as_text(chunk.cells[self._columns["text"]]), "")
        return map_distinct(texts, lambda text: cashtags(text) or [self._ticker], _TICKER_LISTS)

    def _prices(self, cells: dict[str, pa.ChunkedArray]) -> dict[str, pa.Array]:
        count = len(cells["day"])
        numbers = self._numbers.read({f: v for f, v in cells.items() if f not in ("day", "ticker")})
        adjusted = "adj_close" in numbers and numbers["adj_close"].null_count < count
        no_volume = _meaningful(as_text(cells["volume"])).is_null()
        return {
            "day": self._stamps.days(cells["day"]),
            **{field: numbers[field] for field in ("open", "high", "low", "close")},
            "adj_close": numbers["adj_close" if adjusted else "close"],
            "volume": numbers["volume"],
            "volume_is_readable": pc.or_(no_volume, numbers["volume"].is_valid()),
            "has_dividends": pa.repeat(adjusted, count),
            "split": numbers.get("split", pa.nulls(count, pa.float64())),
        }

    def _texts(self, cells: dict[str, pa.ChunkedArray]) -> dict[str, pa.Array]:
        stamps = cells["published_at"]
        absent = pa.nulls(len(stamps), pa.string())

        def cell(field: str) -> pa.Array:
            return as_text(cells[field]) if field in cells else absent

        if "time" in cells:
            stamps = _with_time(stamps, cell("time"))
        values = dict(
            zip(("published_at", "date_only"), self._stamps.instants(stamps), strict=True)
        )
        if self._kind == "news":
            values |= {field: plain_text(cell(field)) for field in ("title", "summary")}
            return values | {"url": cell("url"), "source": cell("source")}
        values |= {field: plain_text(cell(field)) for field in ("text", "translation")}
        stance = pc.utf8_lower(_meaningful(cell("stance")))
        values["stance"] = map_distinct(stance, lambda word: _STANCES.get(word, word), pa.string())
        return values | {"post_id": cell("post_id"), "author": cell("author")}


def _meaningful(text: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(pc.utf8_lower(text), _NOTHING), None, text)


def _with_time(dates: pa.ChunkedArray, times: pa.Array) -> pa.Array:
    """Joins a date column and a time column, unless the date has its own time."""
    days = pc.replace_substring_regex(as_text(dates), r"[ T]00:00:00(\.0+)?$", "")
    lacks_time = pc.invert(pc.match_substring_regex(days, r":|^\d{9}"))
    joined = pc.binary_join_element_wise(days, times, " ")
    fuller = pc.if_else(pc.match_substring_regex(times, r"^\d\d?:"), joined, times)
    return pc.if_else(pc.and_(lacks_time, times.is_valid()), fuller, days)
