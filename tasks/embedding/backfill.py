"""Works through one encoder's pending texts, in place or on the pool, committing each shard."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from models.encoder import load_encoder
from models.encoder.job import encode_shard, story_arrays
from models.encoder.stories import encode_stories
from models.errors import UserError
from tasks.embedding.encoders import EncoderRecord
from tasks.embedding.files import SMALL_FILE_TEXTS, store_vectors
from tasks.embedding.pending import Pending
from tasks.embedding.settings import EncoderSettings
from tasks.pool import Arrays, Pool
from tasks.progress import progress
from warehouse.store import Warehouse

# In place, a shard is sized to take about this long, which is all that a killed run loses.
SHARD_SECONDS = 30


@dataclass
class Backfill:
    """No shard is started after `deadline`, a `time.monotonic()` value."""

    wh: Warehouse
    settings: EncoderSettings
    record: EncoderRecord
    pending: Pending
    deadline: float = math.inf
    done: int = 0
    engines: set[str] = field(default_factory=set)

    def run(self, pool: Pool) -> str:
        """Encodes, and says where."""
        count = self.pending.count
        worth_the_trip = count >= self.settings.pool_min_texts
        workers = pool.workers() if worth_the_trip else 0
        with progress(f"Encoding with {self.record.key}", count) as advance:
            if workers:
                shards = self._on_pool(pool, workers, advance)
                where = f"Encoded on the gpu pool: {shards} shards, {workers} workers online."
                if pool.why_in_place:
                    where += f" What was left ran in place. {pool.why_in_place}"
                return where
            self._in_place(advance)
        if worth_the_trip:
            return f"Encoded in place. {pool.why_in_place}".strip()
        return f"Encoded in place: {count:,} texts are too few to be worth a trip to the gpu pool."

    def _in_place(self, advance: Callable[[int], object]) -> None:
        encoder = load_encoder(
            self.record.checkpoint(self.wh.home),
            max_tokens=self.record.max_tokens,
            device=self.settings.device,
            precision=self.settings.precision,
        )
        self.engines.add(encoder.engine.description)
        size = SMALL_FILE_TEXTS
        while (started := time.monotonic()) < self.deadline:
            shard = self.pending.take(min(size, self.settings.shard_texts))
            if shard is None:
                return
            encoded = encode_stories(encoder, shard, advance)
            store_vectors(self.wh, self.record, shard.text_ids, encoded.vectors, encoded.sentiment)
            self.done += len(shard.texts)
            rate = len(shard.texts) / (time.monotonic() - started)
            size = SMALL_FILE_TEXTS * max(1, int(rate * SHARD_SECONDS / SMALL_FILE_TEXTS))

    def _on_pool(self, pool: Pool, workers: int, advance: Callable[[int], object]) -> int:
        size = min(self.settings.shard_texts, math.ceil(self.pending.count / workers))

        def shards() -> Iterator[Arrays]:
            while time.monotonic() < self.deadline and (shard := self.pending.take(size)):
                yield story_arrays(shard)

        options: dict[str, object] = {
            "max_tokens": self.record.max_tokens,
            "precision": self.settings.precision,
        }
        folders = {}
        if self.record.is_folder:
            folders["checkpoint"] = self.record.checkpoint(self.wh.home).folder
        else:
            options["checkpoint"] = self.record.source(self.wh.home)
        job = f"{encode_shard.__module__}:{encode_shard.__name__}"
        finished = 0
        for result in pool.map(job, shards(), options, folders):
            if result["revision"].item() != self.record.revision:
                raise UserError(
                    f"A gpu worker loaded revision {result['revision']} instead of "
                    f"{self.record.key}. Leave the encoder's folder unchanged while it is in use."
                )
            text_ids = result["text_ids"]
            store_vectors(self.wh, self.record, text_ids, result["vectors"], result["sentiment"])
            self.engines.add(result["engine"].item())
            self.done += len(text_ids)
            advance(len(text_ids))
            finished += 1
        return finished
