"""JSON and JSON Lines, in the layouts that pandas and the usual APIs write."""

import io
import json
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import IO, Any

from models.errors import UserError
from tasks.files import options
from tasks.files.delimited import bounded_lines
from tasks.files.raw import HeaderScore, RawTable, Row, in_chunks

Record = dict[str, Any]
# Numbers stay as they were written, so that a long id keeps its digits.
_loads = partial(
    json.loads, parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False
)
_SCHEMA_RECORDS = 20_000


def read_json(file: IO[str], score: HeaderScore) -> RawTable:
    """One document, or one object to a line, whatever the file's extension says."""
    head = _through_next_line(file)
    if not head.strip():
        raise UserError("it is empty. Export it again.")
    second = _through_next_line(file) if len(head) <= options.MAX_FIELD_CHARS else ""
    if second.strip() and _object(head) is not None:
        lines = enumerate(chain(io.StringIO(head + second, newline=""), bounded_lines(file)), 1)
        return _table(((n, _object(line) or line) for n, line in lines if line.strip()), score)
    head += second
    text = head + file.read(max(options.MAX_DOCUMENT_BYTES + 1 - len(head), 0))
    if len(text) > options.MAX_DOCUMENT_BYTES:
        raise UserError(
            f"a JSON document may have {options.MAX_DOCUMENT_BYTES >> 20} MB at most. "
            "Save it as JSON Lines, which is streamed."
        )
    try:
        records = _records(_loads(text), score)
    except (json.JSONDecodeError, RecursionError) as error:
        raise UserError(f"it is not valid JSON ({error}). Export it again.") from error
    return _table(enumerate(records, 1), score)


def _through_next_line(file: IO[str]) -> str:
    """The next line that is not blank, after the blank ones."""
    lines = [file.readline(options.MAX_DOCUMENT_BYTES + 1)]
    while lines[-1].isspace():
        lines.append(file.readline(options.MAX_DOCUMENT_BYTES + 1))
    return "".join(lines)


def _object(line: str) -> Record | None:
    try:
        value = _loads(line)
    except (json.JSONDecodeError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _is_record(value: Record, score: HeaderScore) -> bool:
    plain = [name for name, cell in value.items() if not isinstance(cell, dict | list)]
    nested = any(_is_table(cell) and score(list(cell[0])) >= 2 for cell in value.values())
    return bool(plain) and not nested and score(plain) >= 1


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _records(document: Any, score: HeaderScore) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else []
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        rows = (dict(zip(document["columns"], row, strict=False)) for row in document["data"])
        index = document.get("index", range(len(document["data"])))
        return [{"index": at, **row} for at, row in zip(index, rows, strict=False)]
    if _is_record(document, score):
        return [document]
    values = list(document.values())
    if score(list(document)) >= 2 and all(isinstance(value, dict) for value in values):
        keys = dict.fromkeys(chain.from_iterable(values))
        return [{"index": key, **{n: v.get(key) for n, v in document.items()}} for key in keys]
    lengths = {len(value) if isinstance(value, list) else 0 for value in values}
    if score(list(document)) >= 2 and len(lengths) == 1 and all(lengths):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(value, dict) and _is_record(value, score) for value in values):
        return [{"index": key, **value} for key, value in document.items()]
    if values and all(key.isupper() and isinstance(rows, list) for key, rows in document.items()):
        return [
            {"ticker": key, **row} if isinstance(row, dict) else row
            for key, rows in document.items()
            for row in rows
        ]
    found = list(filter(_is_table, (_records(value, score) for value in values)))
    records = max(found, key=lambda rows: (score(list(rows[0])), len(rows)), default=[])
    # An envelope such as {"symbol": "AAPL", "bars": [...]} names the ticker of all its rows.
    shared = {k: v for k, v in document.items() if k in ("symbol", "ticker") and isinstance(v, str)}
    return [{**shared, **row} if isinstance(row, dict) else row for row in records]


def _flat(record: Record, prefix: str = "", depth: int = 4) -> dict[str, str]:
    """Nested names are joined with dots; a list of tickers becomes `AAPL,MSFT`."""
    cells: dict[str, str] = {}
    for name, value in record.items():
        if isinstance(value, dict) and depth:
            cells |= _flat(value, f"{prefix}{name}.", depth - 1)
        elif isinstance(value, list):
            items = (v.get("symbol", v.get("ticker")) if isinstance(v, dict) else v for v in value)
            cells[f"{prefix}{name}"] = ",".join(item for item in items if isinstance(item, str))
        elif value is not None:
            # Half an emoji, left where a service cut a post short, is not valid UTF-8.
            cells[f"{prefix}{name}"] = str(value).encode(errors="replace").decode()
        else:
            cells[f"{prefix}{name}"] = ""
    return cells


def _table(records: Iterable[tuple[int, Any]], score: HeaderScore) -> RawTable:
    flat = ((n, _flat(r) if isinstance(r, dict) else str(r).strip()) for n, r in records)
    head = list(islice(flat, _SCHEMA_RECORDS))
    names = [*dict.fromkeys(name for _, cells in head if isinstance(cells, dict) for name in cells)]
    if not names:
        raise UserError("it holds no list of JSON objects. Save one object for each row.")
    known = set(names)

    def rows() -> Iterator[Row]:
        for number, cells in chain(head, flat):
            if isinstance(cells, str):
                yield number, [cells, *[""] * (len(names) - 1)], "the row is not a JSON object"
                continue
            late = cells.keys() - known
            flaw = None
            if late and score([*names, *late]) > score(names):
                flaw = f"the first rows of the file lack its field {min(late)}"
            yield number, [cells.get(name, "") for name in names], flaw

    return RawTable(names, in_chunks(names, rows()))
