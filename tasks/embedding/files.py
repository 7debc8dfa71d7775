"""Keeps the vector files of `embeddings` and the database's index of them in step."""

import json
import re
import uuid
from collections.abc import Collection
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tasks.embedding.encoders import EncoderRecord
from warehouse import vectors
from warehouse.home import Home
from warehouse.queries import scalar
from warehouse.store import Warehouse

if TYPE_CHECKING:
    import pyarrow as pa

VIEW = "embeddings"
METADATA_KEY = b"newstape.encoder"
# Files smaller than this are merged once there are enough of them.
SMALL_FILE_TEXTS = 4096
MERGE_FILES = 20


def folder_name(key: str) -> str:
    return re.sub(r"[^\w.@-]+", "--", key)


def store_vectors(
    wh: Warehouse,
    record: EncoderRecord,
    text_ids: NDArray[np.int64],
    matrix: NDArray[np.float16],
    sentiment: NDArray[np.float32],
) -> None:
    """Commits one shard. The caller holds the encoder's lock, so none of them is stored yet."""
    import pyarrow as pa

    columns = {
        "text_id": text_ids,
        "encoder": pa.repeat(record.key, len(text_ids)),
        "vector": vectors.vector_column(matrix),
        "sentiment": pa.array(sentiment, mask=np.isnan(sentiment)),
    }
    table = pa.table(columns, metadata={METADATA_KEY: json.dumps(asdict(record))})
    _index(wh, record, _write(wh.home, record, table), table)


def adopt(wh: Warehouse, record: EncoderRecord, now: datetime) -> tuple[int, list[str]]:
    """Takes in files that the index lacks, such as a killed run's or another home's.

    Returns the number of vectors adopted, and what was wrong.
    """
    folder = wh.home.vectors / VIEW / folder_name(record.key)
    with wh.read() as db:
        listed = {p for (p,) in db.execute("SELECT path FROM internal.vector_files").fetchall()}
    faults = []
    adopted = 0
    strangers = [file for file in folder.glob("*.parquet") if wh.home.relative(file) not in listed]
    for file in sorted(strangers, key=lambda file: (-file.stat().st_size, file.name)):
        try:
            adopted += _adopt_file(wh, record, file, now)
        except (OSError, ValueError) as error:
            faults.append(f"{file} was left out: {error}. Delete it.")
    return adopted, faults


def compact(wh: Warehouse, record: EncoderRecord, now: datetime) -> int:
    """Merges the small files that daily runs leave, and says how many there were."""
    with wh.read() as db:
        files = vectors.list_files(db, VIEW, record.key)
    small = [path for path, texts in files.items() if texts < SMALL_FILE_TEXTS]
    merged = len(small) - len(small) % MERGE_FILES
    for start in range(0, merged, MERGE_FILES):
        import pyarrow as pa
        import pyarrow.parquet as pq

        group = small[start : start + MERGE_FILES]
        table = pa.concat_tables(pq.ParquetFile(wh.home.root / path).read() for path in group)
        _index(wh, record, _write(wh.home, record, table), table, replacing=(group, now))
    return merged


def _adopt_file(wh: Warehouse, record: EncoderRecord, file: Path, now: datetime) -> int:
    import pyarrow.parquet as pq

    parquet = pq.ParquetFile(file)
    made_by = json.loads((parquet.schema_arrow.metadata or {}).get(METADATA_KEY, "{}"))
    if made_by.get("key") != record.key:
        raise ValueError(f"it does not hold vectors of {record.key}")
    table = parquet.read(["text_id", "sentiment"])
    with wh.read() as db:
        db.register("found", table)
        stored = scalar(
            db,
            "SELECT list(text_id) FROM found SEMI JOIN "
            "(FROM internal.vector_rows WHERE encoder = ?) USING (text_id)",
            [record.key],
        )
    if not stored:
        _index(wh, record, file, table)
        return len(table)
    rest = parquet.read().filter(~np.isin(table["text_id"].to_numpy(), stored))
    if len(rest):
        _index(wh, record, _write(wh.home, record, rest), rest)
    with wh.write("retiring a repeated vector file") as db:
        vectors.add_file(db, wh.home, VIEW, file, record.key, len(table))
        vectors.retire(db, wh.home, [wh.home.relative(file)], now)
    return len(rest)


def _write(home: Home, record: EncoderRecord, table: "pa.Table") -> Path:
    path = home.vectors / VIEW / folder_name(record.key) / f"{uuid.uuid4().hex[:16]}.parquet"
    vectors.write_file(path, table)
    return path


def _index(
    wh: Warehouse,
    record: EncoderRecord,
    path: Path,
    table: "pa.Table",
    replacing: tuple[Collection[str], datetime] | None = None,
) -> None:
    rows = table.select(["text_id", "sentiment"]).append_column("position", [np.arange(len(table))])
    with wh.write("storing vectors") as db:
        if replacing:
            db.execute(
                "DELETE FROM internal.vector_rows WHERE list_contains(?, path)", replacing[:1]
            )
            vectors.retire(db, wh.home, *replacing)
        db.register("new_rows", rows)
        db.execute(
            "INSERT INTO internal.vector_rows "
            "SELECT ?, text_id, sentiment, ?, position FROM new_rows",
            [record.key, wh.home.relative(path)],
        )
        vectors.add_file(db, wh.home, VIEW, path, record.key, len(table))
