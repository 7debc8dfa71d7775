"""The drift check on its own."""

from datetime import date

from prefect import flow

from flows.runtime import start_run
from tasks.drift.monitor import check_drift
from tasks.embedding.vectors import current_encoder


@flow(name="drift")
def drift(as_of: date | None = None, since: date | None = None) -> object:
    """Score feeds, the market and the models against their own past, and alert on new incidents.

    Args:
        as_of: Check as at this trading day's cutoff. Leave empty for the latest cutoff.
        since: Score every day from this one on afresh, to list the incidents of the past.
    """
    with start_run("drift") as run:
        encoder = current_encoder(run.wh, run.settings.encoder)
        moment = run.moment(as_of)
        run.step("drift", check_drift, run.wh, run.settings.drift, encoder, moment, since)
        run.show_tables(most=100)
    return run.state()
