"""Encoding on its own, as for a backfill or a change of encoder."""

from datetime import date

from prefect import flow

from flows.gpu import gpu_pool
from flows.runtime import start_run
from tasks.embedding.embed import embed as embed_texts


@flow(name="embed")
def embed(as_of: date | None = None) -> object:
    """Give every text a vector from the configured encoder. A stopped run resumes where it was.

    Args:
        as_of: Encode only what was published by this trading day's cutoff. Empty is everything.
    """
    with start_run("embed") as run:
        settings = run.settings.encoder
        moment = run.moment(as_of) if as_of else None
        pool = gpu_pool(run.wh.home, settings)
        run.step("embed", embed_texts, run.wh, settings, moment, pool=pool, finish_backfill=True)
    return run.state()
