"""Reaching further back than a first run does."""

from datetime import date

from prefect import flow

from flows import clock
from flows.runtime import start_run
from models.errors import UserError
from tasks.loading.spool import load_spool
from tasks.sources.pull import pull


@flow(name="backfill")
def backfill(since: date) -> object:
    """Fetch and load prices, and Alpaca's news if its keys are set. It resumes where it stopped.

    Args:
        since: The first day to fetch.
    """
    with start_run("backfill") as run:
        wh, settings = run.wh, run.settings
        if not settings.sources.enabled:
            raise UserError("Live sources are off. Set enabled = true under [sources] first.")
        if since > run.now.date():
            raise UserError(f"{since} is in the future. Give the first day to fetch.")
        run.step("pull", pull, wh, settings.sources, settings.market, run.moment(), since)
        run.step("load", load_spool, wh, settings.market, clock.now())
    return run.state()
