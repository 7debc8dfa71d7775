"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from typing import IO, Any

from models.errors import UserError
from tasks.files import options
from tasks.files.grid import table_in_grid
from tasks.files.members import check_unpacked
from tasks.files.raw import HeaderScore, RawTable, Row


def read_workbook(file: IO[bytes], score: HeaderScore) -> Iterator[RawTable]:
    """A table for each visible sheet that has cells."""
    import openpyxl

    entries = zipfile.ZipFile(file).infolist()
    size = sum(entry.file_size for entry in entries)
    check_unpacked(size, sum(entry.compress_size for entry in entries))
    if size > options.MAX_DOCUMENT_BYTES:
        raise UserError(
            f"a workbook may unpack to {options.MAX_DOCUMENT_BYTES >> 20} MB at most. "
            "Save it as CSV, which is streamed."
        )
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    except (KeyError, ValueError, SyntaxError) as error:
        raise UserError(f"it is not an xlsx workbook ({error}). Save it again.") from error
    for sheet in book.worksheets:
        # Some programs declare a wrong size, at which openpyxl would stop reading.
        sheet.reset_dimensions()
        if sheet.sheet_state == "visible" and any(any(cells) for _, cells, _ in _rows(sheet, 0)):
            table = table_in_grid(_rows(sheet, 256), score)
            table.sheet = sheet.title
            yield table


def _rows(sheet: Any, width: int) -> Iterator[Row]:
    """A sheet stores no empty cells at a row's end, so rows are padded to `width`."""
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        yield number, [*map(_text, values), *[""] * (width - len(values))], None


def _text(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else str(value)
