"""CSV and its relatives, streamed."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO

from models.errors import UserError
from tasks.files import options
from tasks.files.grid import HEAD_ROWS, table_in_grid
from tasks.files.raw import HeaderScore, RawTable, Row

_SEPARATORS = ",\t;|"


def read_delimited(file: IO[str], score: HeaderScore) -> RawTable:
    """Splits at the separator under which some early line reads best as a header."""
    csv.field_size_limit(options.MAX_FIELD_CHARS)
    lines = bounded_lines(file)
    head = list(islice(lines, HEAD_ROWS))

    def fit(separator: str) -> tuple[int, int]:
        rows = [cells for _, cells, _ in _rows(head, separator)]
        return max(map(score, rows), default=0), len(rows[0]) if rows else 0

    separator = max(_SEPARATORS, key=fit)
    table = table_in_grid(_rows(chain(head, lines), separator), score)
    table.decimal_point = separator == ","
    return table


def bounded_lines(file: IO[str]) -> Iterator[str]:
    while line := file.readline(options.MAX_FIELD_CHARS + 1):
        if len(line) > options.MAX_FIELD_CHARS:
            raise UserError(
                f"a line is longer than the limit of {options.MAX_FIELD_CHARS:,} characters. "
                "Check that it is a table, with one row to a line."
            )
        yield line


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Each record and its first line's number. A stray quote never swallows the lines below."""
    source = iter(lines)
    again: deque[str] = deque()
    record: list[str] = []

    def feed() -> Iterator[str]:
        while line := (again.popleft() if again else next(source, "")):
            record.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=separator, skipinitialspace=True, strict=True
            ):
                yield number, cells, None
                number += len(record)
                record.clear()
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise UserError(
                    f"the field that starts on line {number} is longer than the limit of "
                    f"{options.MAX_FIELD_CHARS:,} characters. Look for an unclosed quote there."
                ) from error
            again.extendleft(reversed(record[1:]))
            yield _with_stray_quote(number, record[0].rstrip("\r\n"), separator)
            number += 1
            record.clear()


def _with_stray_quote(number: int, line: str, separator: str) -> Row:
    """Quotes that pair up within each field are text, as in `"Buy" rating`; others are a flaw."""
    cells = line.split(separator)
    paired = all(cell.count('"') % 2 == 0 for cell in cells)
    mixed = any(cell.startswith('"') and cell.endswith('"') for cell in map(str.strip, cells))
    sound = (paired or separator == "\t") and not mixed
    return number, cells, None if sound else "the row has a stray or unclosed quote"
