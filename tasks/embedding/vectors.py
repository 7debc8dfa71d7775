"""Reads stored vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.errors import UserError
from tasks.embedding.encoders import configured_encoder, encoder_in_use, known_encoders
from tasks.embedding.settings import EncoderSettings
from warehouse.queries import sql
from warehouse.store import Warehouse
from warehouse.vectors import vector_matrix


def current_encoder(wh: Warehouse, settings: EncoderSettings) -> str:
    """The key that new models are fitted on: the configured one, once it has been backfilled."""
    with wh.read() as db:
        in_use = encoder_in_use(db)
    return (in_use or configured_encoder(wh, settings)).key


def encoder_source(wh: Warehouse, encoder: str) -> str:
    """The pinned checkpoint or the folder behind a key, as `load_encoder` takes it."""
    with wh.read() as db:
        return known_encoders(db)[encoder].source(wh.home)


def read_vectors(
    wh: Warehouse, encoder: str, text_ids: Sequence[int] | NDArray[np.integer[Any]]
) -> tuple[NDArray[np.float16], NDArray[np.float32]]:
    """The vectors and sentiments (NaN with no head) of `text_ids`, in that order."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    ids = np.asarray(text_ids, np.int64)
    with wh.read() as db:
        record = known_encoders(db).get(encoder)
        db.register("wanted", pa.table({"text_id": ids, "place": np.arange(len(ids))}))
        files = db.sql(sql(__file__, "locate"), params=[encoder]).to_arrow_table()
    found = sum(files["texts"].to_pylist())
    if record is None or found < len(ids):
        raise UserError(
            f"{len(ids) - found:,} of {len(ids):,} texts have no vector from {encoder}. "
            "Run `newstape embed` first."
        )
    vectors = np.empty((len(ids), record.width), np.float16)
    sentiment = np.empty(len(ids), np.float32)
    for path, places, positions in zip(*files.select(["path", "places", "positions"]), strict=True):
        file = wh.home.root / path.as_py()
        row, place = positions.values.to_numpy(), places.values.to_numpy()
        try:
            parquet = pq.ParquetFile(file)
            size = parquet.metadata.row_group(0).num_rows
            groups, group_of_row = np.unique(row // size, return_inverse=True)
            table = parquet.read_row_groups(groups.tolist(), ["vector", "sentiment"])
        except (OSError, pa.ArrowException) as error:
            raise UserError(
                f"{file} is missing or damaged. `newstape embed` encodes its texts again."
            ) from error
        row = group_of_row * size + row % size
        vectors[place] = vector_matrix(table["vector"])[row]
        sentiment[place] = table["sentiment"].to_numpy()[row]
    return vectors, sentiment
