"""The daily flow: pull, check, load, embed, forecast, rank, drift, retrain if due, report."""

from dataclasses import replace
from datetime import date, timedelta

from prefect import flow

from flows import clock
from flows.console import say
from flows.gpu import gpu_pool
from flows.runtime import Run, start_run
from tasks import schedule
from tasks.drift.monitor import check_drift
from tasks.embedding.embed import embed
from tasks.embedding.vectors import current_encoder
from tasks.forecasting.forecast import forecast
from tasks.forecasting.training import rebuild, train
from tasks.housekeeping.prune import prune
from tasks.loading.spool import load_spool
from tasks.moment import Moment
from tasks.quality.health import check_health
from tasks.ranking.rank import rank_posts
from tasks.ranking.training import train_rankers
from tasks.reports.morning import write_report
from tasks.sources.pull import pull
from warehouse.lock import hold

# A first run may spend hours on years of text, and the next one should wait for it.
TURN_SECONDS = 12 * 3600
# A scheduled start this close to a cutoff, as on a day that opens late, waits for it.
EARLY_START = timedelta(hours=6)


@flow(name="daily")
def daily(as_of: date | None = None, scheduled: bool = False) -> object:
    """Forecast the next trading day to open, rank new posts and write the morning report.

    Args:
        as_of: Replay this trading day as at its cutoff, pulling nothing. Empty is the next to open.
        scheduled: Act as the schedule does: wait for a cutoff that is near, and skip a holiday.
    """
    with (
        start_run(schedule.REPLAY if as_of else schedule.LIVE) as run,
        hold(run.wh.home.state / "daily.lock", "the daily run", TURN_SECONDS),
    ):
        run.now = clock.now()
        moment = run.moment(as_of)
        if scheduled and moment.preview:
            if moment.cutoff - run.now <= EARLY_START:
                run.now = clock.wait_until(moment.cutoff)
                moment = run.moment(as_of)
            elif not schedule.is_behind(run.wh, moment):
                return run.skip(f"The next cutoff is that of {moment.day}; no day was missed.")
        say(_heading(moment))
        run_stages(run, moment)
    return run.state()


def run_stages(run: Run, moment: Moment) -> None:
    wh, settings = run.wh, run.settings
    pool = gpu_pool(wh.home, settings.encoder)

    if not moment.as_of:
        run.step("pull", pull, wh, settings.sources, settings.market, moment)
        run.step("load", load_spool, wh, settings.market, clock.now())
    run.step("check", check_health, wh, settings.market, moment)

    still_read = schedule.champions_encoders(wh, moment.day)
    run.step("embed", embed, wh, settings.encoder, moment, still_read, pool=pool)
    encoder = current_encoder(wh, settings.encoder)

    if damaged := schedule.damaged_forecasters(wh, moment.day):
        run.step("rebuild", rebuild, wh, settings.forecast, encoder, moment, damaged, pool=pool)
    for missed in schedule.missed_days(wh, moment):
        run.step(f"catch up {missed.day}", forecast, wh, settings.forecast, missed)
    trained = schedule.lacks_forecaster(wh, moment.day)
    if trained:
        run.step("train", train, wh, settings.forecast, encoder, moment, pool=pool)
    # A forecast is live only if it is ready by the open, however early its run began.
    made = moment if moment.preview else replace(moment, now=clock.now())
    run.step("forecast", forecast, wh, settings.forecast, made)

    run.step("rank posts", rank_posts, wh, settings.ranking, encoder, moment, pool=pool)
    run.step("drift", check_drift, wh, settings.drift, encoder, moment)
    if not trained:
        run.step("retrain", train, wh, settings.forecast, encoder, moment, pool=pool)
    run.step("retrain rankers", train_rankers, wh, settings.ranking, encoder, moment, pool=pool)
    run.step("report", write_report, wh, moment)
    run.step("prune", prune, wh.home, settings.housekeeping)


def _heading(moment: Moment) -> str:
    kind = "a preview" if moment.preview else "replayed" if moment.replayed else "final"
    return f"Forecasting {moment.day} ({kind}), from text up to {moment.known_at:%F %H:%M} UTC."
