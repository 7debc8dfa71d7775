"""The texts that wait to be encoded, handed out a shard at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import numpy as np

from models.encoder.stories import Shard
from warehouse.queries import scalar, sql
from warehouse.store import Warehouse

# A shard of long articles ends early, so that memory does not depend on their length.
SHARD_CHARACTERS = 64_000_000
READ_TEXTS = 512


class Pending:
    """Reads a listing on disk, so it holds no lock and one shard's memory."""

    def __init__(self, listing: Path, count: int) -> None:
        self.count = count
        self._rows = self._read(listing)

    def take(self, most: int) -> Shard | None:
        """The next texts, until all have been taken."""
        rows = []
        size = 0
        for row in self._rows:
            rows.append(row)
            size += len(row[1])
            if len(rows) >= most or size >= SHARD_CHARACTERS:
                break
        if not rows:
            return None
        text_ids, texts, body_starts, tickers = zip(*rows, strict=True)
        return Shard(np.array(text_ids), list(texts), np.array(body_starts), list(tickers))

    @staticmethod
    def _read(listing: Path) -> Iterator[tuple[int, str, int, str]]:
        import pyarrow.parquet as pq

        with pq.ParquetFile(listing, pre_buffer=False) as file:
            for batch in file.iter_batches(READ_TEXTS, use_threads=False):
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


@contextmanager
def pending_texts(
    wh: Warehouse, encoder: str, known_at: datetime | None, listing: Path
) -> Iterator[Pending]:
    """Lists the texts published by `known_at` that `encoder` has not encoded."""
    listing.parent.mkdir(parents=True, exist_ok=True)
    try:
        with wh.read() as db:
            db.execute("SET memory_limit = '1GB'")
            count = scalar(
                db,
                f"COPY ({sql(__file__, 'pending')}) TO $listing "
                "(FORMAT parquet, ROW_GROUP_SIZE 8192)",
                {"encoder": encoder, "known_at": known_at, "listing": str(listing)},
            )
        yield Pending(listing, count)
    finally:
        listing.unlink(missing_ok=True)
