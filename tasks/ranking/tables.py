"""What the readers of lexicons and of the ERAI task files share."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from models.errors import UserError
from tasks.files.members import find_files
from tasks.files.numbers import NumberReader
from tasks.files.tables import explaining, read_frame


@dataclass(frozen=True)
class Screened:
    """A file's rows as they came and as they were read, and why each bad one is bad."""

    path: Path
    raw: pd.DataFrame
    rows: pd.DataFrame
    reasons: "pd.Series[str]"

    @classmethod
    def of(
        cls, path: Path, raw: pd.DataFrame, rows: pd.DataFrame, faults: dict[str, "pd.Series[bool]"]
    ) -> "Screened":
        """Refuses a file that is empty or mostly bad."""
        flags = pd.DataFrame(faults)
        reasons = flags[flags.any(axis=1)].idxmax(axis=1)
        screened = cls(path, raw, rows.drop(reasons.index), reasons)
        if raw.empty:
            raise UserError(f"{path} has no rows. Export it again.")
        if len(reasons) > len(raw) / 2:
            screened.require_sound()
        return screened

    def require_sound(self) -> pd.DataFrame:
        if len(self.reasons):
            raise UserError(
                f"{self.path}: {len(self.reasons):,} of {len(self.raw):,} rows are bad, starting "
                f"with row {self.reasons.index[0] + 1} ({self.reasons.iloc[0]}). Correct them."
            )
        return self.rows

    def quarantine(self, db: DuckDBPyConnection, kind: str, now: datetime) -> None:
        raw = self.raw.loc[self.reasons.index].to_json(orient="records")
        for (row, reason), cells in zip(self.reasons.items(), json.loads(raw), strict=True):
            db.execute(
                "INSERT INTO quarantine SELECT *, ? FROM (SELECT ?, ?, ?, ?, ?::JSON "
                "EXCEPT SELECT kind, origin, row_number, reason, raw FROM quarantine)",
                [now, kind, str(self.path), row + 1, reason, json.dumps(cells, ensure_ascii=False)],
            )


def files_in(paths: Sequence[str | Path]) -> Iterator[Path]:
    for path in paths:
        members = find_files(Path(path).absolute())
        if not members:
            raise UserError(f"There is no file in {path}. Check the path.")
        yield from (Path(member.origin) for member in members)


def read_columns(path: Path, expected: Sequence[str]) -> pd.DataFrame:
    """The file's table as text, with names in lower case and with underscores for spaces."""
    frame = read_frame(path, [*expected, *(name.replace("_", " ") for name in expected)])
    frame.columns = ["_".join(name.casefold().split()) for name in frame.columns]
    twice = frame.columns[frame.columns.duplicated() & frame.columns.isin(expected)]
    if len(twice):
        raise UserError(f"{path}: it has two columns named {twice[0]}. Remove one.")
    return frame.loc[:, ~frame.columns.duplicated()]


def numbers(path: Path, cells: pd.DataFrame) -> pd.DataFrame:
    """The columns as numbers, NaN where a cell is none."""
    columns = {
        name: pa.chunked_array(
            [pa.array(cells[name].astype(object), pa.string(), from_pandas=True)]
        )
        for name in cells
    }
    with explaining(str(path)):
        read = NumberReader(None, decimal_point=True).read(columns)
    return pd.DataFrame(
        {name: values.to_numpy(zero_copy_only=False) for name, values in read.items()}
    )


def replace_rows(
    db: DuckDBPyConnection, table: str, rows: pd.DataFrame, key: str, value: str
) -> bool:
    """Makes `rows` the table's rows whose `key` is `value`. False if they already were."""
    db.register("incoming", rows.assign(**{key: value}))
    stored = f"FROM {table} WHERE {key} = $1"
    fresh = f"(FROM {table} WHERE false UNION ALL BY NAME FROM incoming)"
    differences = f"({stored} EXCEPT ALL {fresh}) UNION ALL ({fresh} EXCEPT ALL {stored}) LIMIT 1"
    if not db.execute(differences, [value]).fetchall():
        return False
    db.execute(f"DELETE {stored}", [value])
    db.execute(f"INSERT INTO {table} BY NAME FROM incoming")
    return True
