"""Keeping `siamese_embeddings` to the networks of the current champions."""

import uuid
from collections import defaultdict
from datetime import datetime

from models.forecast.recipe import TARGETS
from warehouse import registry, vectors
from warehouse.lock import hold
from warehouse.queries import scalar, sql
from warehouse.schema import read_meta, write_meta
from warehouse.store import Warehouse

VIEW = "siamese_embeddings"
TEXTS_AT_ONCE = 50_000


def project_texts(wh: Warehouse, now: datetime) -> None:
    """Add the texts that a champion's network lacks, and drop those of former champions."""
    with hold(wh.home.state / "siamese.lock", "projecting texts", wh.lock_timeout):
        with wh.read() as db:
            if scalar(db, sql(__file__, "projected")) == read_meta(db).get("projected"):
                return
        _catch_up(wh, now)
        with wh.write("projecting texts", bookkeeping=True) as db:
            write_meta(db, projected=scalar(db, sql(__file__, "projected")))


def _catch_up(wh: Warehouse, now: datetime) -> None:
    pending: defaultdict[tuple[str, bytes], list[registry.Model]] = defaultdict(list)
    with wh.read() as db:
        champions = [registry.champion(db, target) for target in TARGETS]
        current = {m.model_id: m for m in champions if m and _network_of(m)}
        files = db.execute(
            "SELECT path, owner FROM internal.vector_files "
            "WHERE view_name = ? AND retired_at IS NULL",
            [VIEW],
        ).fetchall()
    if stale := [path for path, owner in files if owner not in current]:
        with wh.write("dropping old Siamese vectors") as db:
            vectors.retire(db, wh.home, stale, now)
    with wh.read() as db:
        for model in current.values():
            wanted = {"model_id": model.model_id, "encoder": model.encoder}
            ids = db.execute(sql(__file__, "unprojected"), wanted).fetchnumpy()["text_id"]
            if len(ids) and registry.is_intact(wh.home, model):
                pending[str(model.encoder), ids.tobytes()].append(model)
    for (encoder, packed_ids), models in pending.items():
        _project(wh, encoder, packed_ids, models)


def _network_of(model: registry.Model) -> str | None:
    return next((name for name in model.metrics if name.startswith("siamese")), None)


def _project(wh: Warehouse, encoder: str, packed_ids: bytes, models: list[registry.Model]) -> None:
    """Models that lack the same texts share one read of their vectors."""
    import numpy as np
    import pyarrow as pa

    from models.forecast.state import part, read_state
    from models.forecast.variants.siamese import project
    from tasks.embedding.vectors import read_vectors

    ids = np.frombuffer(packed_ids, np.int64)
    networks = [
        part(str(_network_of(model)), read_state(registry.folder(wh.home, model)))
        for model in models
    ]
    batches = []
    for some in np.array_split(ids, len(ids) // TEXTS_AT_ONCE + 1):
        encoded = read_vectors(wh, encoder, some)[0].astype(np.float32)
        batches.append([project(network, encoded).astype("f2") for network in networks])
    for model, pieces in zip(models, zip(*batches, strict=True), strict=True):
        projected = np.concatenate(pieces)
        path = wh.home.vectors / VIEW / f"{model.model_id}-{uuid.uuid4().hex[:8]}.parquet"
        owner = pa.repeat(model.model_id, len(ids))
        columns = {"text_id": ids, "model_id": owner, "vector": vectors.vector_column(projected)}
        vectors.write_file(path, pa.table(columns))
        with wh.write("adding Siamese vectors") as db:
            vectors.add_file(db, wh.home, VIEW, path, model.model_id, len(ids))
