"""Opening a file of any supported format as tables."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa

from models.errors import UserError
from tasks.files.delimited import read_delimited
from tasks.files.members import DAMAGED, FORMAT_NAMES, Member, local_file
from tasks.files.parquet import read_parquet
from tasks.files.raw import HeaderScore, RawTable
from tasks.files.records import read_json
from tasks.files.text import as_text
from tasks.files.workbook import read_workbook


def open_tables(member: Member, score: HeaderScore, encoding: str | None) -> Iterator[RawTable]:
    """The file's table, or a workbook's tables. Each must be read before the next is asked for."""
    if member.format is None:
        raise UserError(f"its name shows no known format. newstape reads {FORMAT_NAMES}.")
    if member.format in ("parquet", "xlsx"):
        with member.seekable() as file:
            yield from (
                read_workbook(file, score) if member.format == "xlsx" else [read_parquet(file)]
            )
        return
    found = encoding or member.encoding()
    with member.text(found) as text:
        table = (read_json if member.format == "json" else read_delimited)(text, score)
        if not encoding and not found.startswith("utf"):
            table.notes.append(f"read as {found} text; --encoding names another")
        yield table


@contextmanager
def explaining(origin: str) -> Iterator[None]:
    """Turns whatever is wrong with a file into one message that names it."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{origin}: {error}") from error
    except UnicodeError as error:
        raise UserError(
            f"{origin}: part of it is in another encoding than its start. Name the encoding, as "
            "in --encoding cp1252."
        ) from error
    except (*DAMAGED, pa.ArrowException) as error:
        raise UserError(
            f"{origin}: it cannot be read ({error}). Check that it is whole and is what its name "
            "says."
        ) from error


def read_frame(path: Path, expected: Sequence[str] = ()) -> pd.DataFrame:
    """A small file's first table, all as text. `expected` column names help to find its header."""
    wanted = {name.casefold() for name in expected}

    def score(names: Sequence[str]) -> int:
        return len(wanted & {name.strip().casefold() for name in names})

    rows: list[tuple[str, ...]] = []
    with explaining(str(path)):
        for table in open_tables(local_file(path), score, None):
            for chunk in table.chunks:
                for number, flaw in zip(chunk.rows, chunk.flaws.to_pylist(), strict=True):
                    if flaw:
                        raise UserError(f"on line {number}, {flaw}. Correct that line.")
                rows += zip(*(as_text(column).to_pylist() for column in chunk.cells), strict=True)
            return pd.DataFrame(rows, columns=table.names, dtype="str")
    raise UserError(f"{path}: it is empty. Export it again.")


def read_text(path: Path) -> str:
    """A small text file's contents."""
    member = local_file(path)
    with explaining(str(path)), member.text(member.encoding()) as file:
        return file.read()
