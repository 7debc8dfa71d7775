"""Parquet files, streamed with their types."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tasks.files import options
from tasks.files.members import check_unpacked
from tasks.files.raw import RawChunk, RawTable


def read_parquet(file: IO[bytes]) -> RawTable:
    parquet = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    groups = [parquet.metadata.row_group(i) for i in range(parquet.num_row_groups)]
    check_unpacked(sum(group.total_byte_size for group in groups), file.seek(0, 2))
    row_bytes = max((g.total_byte_size // g.num_rows for g in groups if g.num_rows), default=0)
    rows = max(1, min(options.CHUNK_ROWS, options.CHUNK_BYTES // (row_bytes + 1)))

    def chunks() -> Iterator[RawChunk]:
        first = 1
        for batch in parquet.iter_batches(rows):
            numbers = pa.array(np.arange(first, first + len(batch)))
            yield RawChunk(pa.table(batch).flatten(), numbers, pa.nulls(len(batch), pa.string()))
            first += len(batch)

    return RawTable(parquet.schema_arrow.empty_table().flatten().column_names, chunks())
