"""Vectors live in immutable fp16 Parquet files, which views list by their absolute paths."""

import glob
from collections.abc import Collection, Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from duckdb import DuckDBPyConnection

from warehouse.files import atomic_path, checksum, stamp
from warehouse.home import Home

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa
    from numpy.typing import NDArray

    from warehouse.store import Warehouse

# How long a snapshot that an analyst has open can go on reading files that were since merged.
RETIRED_FILE_LIFE = timedelta(days=3)
ROW_GROUP = 256  # the fewest vectors that a read decodes

_TEXT_ID = ("BIGINT", "Joins to news and posts.")
# For each view, its comment, and the type and comment of each column of its files.
VIEWS = {
    "embeddings": (
        "One vector for each text and encoder. Compare vectors of one encoder only.",
        {
            "text_id": _TEXT_ID,
            "encoder": ("VARCHAR", "Key of the encoder; joins to encoders."),
            "vector": ("FLOAT[]", "The pooled last layer, stored in half precision."),
            "sentiment": ("FLOAT", "From 1 (negative) to 5 (positive); null with no such head."),
        },
    ),
    "siamese_embeddings": (
        "Texts as a forecaster's Siamese network places them, near those with a like outcome.",
        {
            "text_id": _TEXT_ID,
            "model_id": ("VARCHAR", "The model whose network made it; joins to models."),
            "vector": ("FLOAT[]", "The output of the network, stored in half precision."),
        },
    ),
}


def vector_column(matrix: "NDArray[np.floating[Any]]") -> "pa.Array":
    import pyarrow as pa

    values = pa.array(matrix.astype("float16", copy=False).ravel())
    return pa.FixedSizeListArray.from_arrays(values, matrix.shape[1])


def vector_matrix(column: "pa.ChunkedArray") -> "NDArray[np.float16]":
    matrix: NDArray[np.float16] = column.combine_chunks().flatten().to_numpy()
    return matrix.reshape(len(column), column.type.list_size)


def write_file(path: Path, table: "pa.Table") -> None:
    """Writes a view's columns to `path`. It needs no lock, and `add_file` makes it visible."""
    import pyarrow.parquet as pq

    scalars = [name for name in table.column_names if name != "vector"]
    with atomic_path(path) as partial:
        pq.write_table(
            table,
            partial,
            row_group_size=ROW_GROUP,
            compression="none",
            use_dictionary=scalars,
            write_statistics=scalars,
        )


def add_file(
    db: DuckDBPyConnection, home: Home, view: str, path: Path, owner: str, texts: int
) -> None:
    db.execute(
        "INSERT INTO internal.vector_files VALUES (?, ?, ?, ?, ?, ?, NULL)",
        [home.relative(path), view, owner, texts, checksum(path), stamp(path)],
    )
    bind_views(db, home)


def list_files(db: DuckDBPyConnection, view: str, owner: str) -> Mapping[str, int]:
    """The number of texts in each live file of `owner`, by relative path, oldest first."""
    rows = db.execute(
        "SELECT path, texts FROM internal.vector_files "
        "WHERE view_name = ? AND owner = ? AND retired_at IS NULL ORDER BY rowid",
        [view, owner],
    )
    return dict(rows.fetchall())


def retire(db: DuckDBPyConnection, home: Home, paths: Collection[str], now: datetime) -> None:
    """Takes files out of their view. They stay on disk until `prune`."""
    db.execute(
        "UPDATE internal.vector_files SET retired_at = ? WHERE list_contains(?::VARCHAR[], path)",
        [now, list(paths)],
    )
    bind_views(db, home)


def prune(wh: "Warehouse", now: datetime) -> int:
    """Deletes the retired files that no recent snapshot lists, and counts them."""
    if not wh.home.snapshot.exists():
        return 0
    published = datetime.fromtimestamp(wh.home.snapshot.stat().st_mtime, UTC)
    with wh.write("deleting merged vector files", bookkeeping=True) as db:
        paths = db.execute(
            "DELETE FROM internal.vector_files WHERE retired_at < ? RETURNING path",
            [min(now - RETIRED_FILE_LIFE, published)],
        ).fetchall()
        for (path,) in paths:
            (wh.home.root / path).unlink(missing_ok=True)
    return len(paths)


def forget_damaged(wh: "Warehouse") -> list[str]:
    """Drops the live files that are missing or altered, so that their rows are made again."""
    with wh.write("checking vector files", bookkeeping=True) as db:
        damaged = _damaged(db, wh.home)
    if damaged:
        with wh.write("forgetting damaged vector files") as db:
            for table in ("vector_rows", "vector_files"):
                db.execute(f"DELETE FROM internal.{table} WHERE list_contains(?, path)", [damaged])
            bind_views(db, wh.home)
            for path in damaged:
                (wh.home.root / path).unlink(missing_ok=True)
    return damaged


def _damaged(db: DuckDBPyConnection, home: Home) -> list[str]:
    """Only a file whose size or time has changed, as in a copied home, is read."""
    damaged = []
    live = db.execute(
        "SELECT path, checksum, stamp FROM internal.vector_files WHERE retired_at IS NULL"
    )
    for path, digest, last_stamp in live.fetchall():
        file = home.root / path
        if file.exists() and stamp(file) == last_stamp:
            continue
        if file.exists() and checksum(file) == digest:
            db.execute(
                "UPDATE internal.vector_files SET stamp = ? WHERE path = ?", [stamp(file), path]
            )
        else:
            damaged.append(path)
    return damaged


def bind_views(db: DuckDBPyConnection, home: Home) -> None:
    """Points the views at the live files. A damaged one must not stop the warehouse opening."""
    damaged = _damaged(db, home)
    for view, (comment, columns) in VIEWS.items():
        rows = db.execute(
            "SELECT path FROM internal.vector_files "
            "WHERE view_name = ? AND retired_at IS NULL ORDER BY rowid",
            [view],
        ).fetchall()
        files = [_pattern(home.root / path) for (path,) in rows if path not in damaged]
        if files:
            source = f"read_parquet([{', '.join(files)}], hive_partitioning = false)"
            query = f"SELECT {', '.join(columns)} FROM {source}"
        else:
            nulls = ", ".join(f"NULL::{kind} AS {name}" for name, (kind, _) in columns.items())
            query = f"SELECT {nulls} LIMIT 0"
        db.execute(f"CREATE OR REPLACE VIEW {view} AS {query}")
        db.execute(f"COMMENT ON VIEW {view} IS {_quoted(comment)}")
        for name, (_, meaning) in columns.items():
            db.execute(f"COMMENT ON COLUMN {view}.{name} IS {_quoted(meaning)}")


def _pattern(path: Path) -> str:
    return _quoted(glob.escape(str(path)))


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
