"""The embedding step: every text that is known gets a vector from each encoder that is read."""

import math
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from tasks.embedding.backfill import Backfill
from tasks.embedding.encoders import (
    EncoderRecord,
    configured_encoder,
    encoder_in_use,
    known_encoders,
    put_in_use,
)
from tasks.embedding.files import adopt, compact, folder_name
from tasks.embedding.pending import pending_texts
from tasks.embedding.settings import EncoderSettings
from tasks.moment import Moment
from tasks.pool import Pool
from tasks.step import Outcome
from warehouse.lock import hold, is_held
from warehouse.store import Warehouse
from warehouse.vectors import forget_damaged, prune


def embed(
    wh: Warehouse,
    settings: EncoderSettings,
    moment: Moment | None,
    also: Sequence[str] = (),
    *,
    pool: Pool | None = None,
    finish_backfill: bool = False,
) -> Outcome:
    """Encodes the texts published by `moment.known_at`, or all of them with no moment.

    `also` holds the keys of encoders that champions still read. When the settings name a new
    encoder, a run with a moment gives its backfill only `backfill_minutes`, unless told to
    finish. The old encoder stays in use until the new one has caught up.
    """
    wanted = configured_encoder(wh, settings)
    with wh.read() as db:
        known, serving = known_encoders(db), encoder_in_use(db)
    step = _Step(wh, settings, moment, pool or Pool())
    step.outcome.problems += [
        f"{path} was missing or damaged, so its vectors are made again."
        for path in forget_damaged(wh)
    ]
    for key in sorted(set(also) - {wanted.key}):
        step.catch_up(known[key])
    if serving is None or serving.key == wanted.key or moment is None or finish_backfill:
        step.catch_up(wanted)
    elif not step.advance_backfill(wanted):
        step.catch_up(serving)
        step.outcome.notes.append(
            f"{serving.key} stays in use until {wanted.key} has encoded every text. Each run "
            f"gives that {settings.backfill_minutes:g} minutes; `newstape embed` finishes it."
        )
        return step.finish(serving)
    if serving is None or serving.key != wanted.key:
        with wh.write("putting the encoder in use") as db:
            put_in_use(db, wanted.key)
    return step.finish(wanted)


class _Step:
    def __init__(
        self, wh: Warehouse, settings: EncoderSettings, moment: Moment | None, pool: Pool
    ) -> None:
        self.wh = wh
        self.settings = settings
        self.pool = pool
        self.known_at = moment.known_at if moment else None
        # Files are retired by the wall clock even in a replay, since readers live by it.
        self.now = datetime.now(UTC)
        self.outcome = Outcome("")
        self.sentences: list[str] = []

    def advance_backfill(self, record: EncoderRecord) -> bool:
        if is_held(self._lock(record)):
            return False
        return self.catch_up(record, time.monotonic() + self.settings.backfill_minutes * 60)

    def catch_up(self, record: EncoderRecord, deadline: float = math.inf) -> bool:
        """Whether nothing is left to encode."""
        listing = self.wh.home.cache / f"pending-{folder_name(record.key)}.parquet"
        # The encoder's own lock keeps two runs from encoding the same texts.
        with hold(self._lock(record), f"encoding with {record.key}", self.wh.lock_timeout):
            adopted, faults = adopt(self.wh, record, self.now)
            self.outcome.problems += faults
            if adopted:
                self.outcome.notes.append(f"Adopted {adopted:,} vectors found in vectors/.")
            with pending_texts(self.wh, record.key, self.known_at, listing) as pending:
                backfill = Backfill(self.wh, self.settings, record, pending, deadline)
                if pending.count and time.monotonic() < deadline:
                    self._encode(backfill)
            if merged := compact(self.wh, record, self.now):
                self.outcome.notes.append(f"Merged {merged} small vector files.")
        return backfill.done == pending.count

    def finish(self, in_use: EncoderRecord) -> Outcome:
        prune(self.wh, self.now)
        self.outcome.summary = " ".join(self.sentences) or f"No new texts for {in_use.key}."
        return self.outcome

    def _encode(self, backfill: Backfill) -> None:
        started = time.monotonic()
        self.outcome.notes.append(backfill.run(self.pool))
        left = backfill.pending.count - backfill.done
        self.sentences.append(
            f"Encoded {backfill.done:,} texts with {backfill.record.key} in "
            f"{time.monotonic() - started:.1f} s ({'; '.join(sorted(backfill.engines))})"
            + (f", with {left:,} to go." if left else ".")
        )

    def _lock(self, record: EncoderRecord) -> Path:
        return self.wh.home.state / f"encoding-{folder_name(record.key)}.lock"
