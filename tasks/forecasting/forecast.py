"""The forecast step: find out cheaply whether anything has changed, and only then do the work."""

from models.forecast.recipe import TARGETS
from tasks.forecasting.settings import ForecastSettings
from tasks.forecasting.siamese import project_texts
from tasks.moment import Moment
from tasks.step import Outcome
from warehouse import registry
from warehouse.calendar import days_before
from warehouse.queries import scalar, sql
from warehouse.store import Warehouse

WATCHED_DAYS = 600  # more than any recipe reads


def forecast(wh: Warehouse, settings: ForecastSettings, moment: Moment) -> Outcome:
    """Write the day's forecasts, then features, and the labels and `realised` that have matured."""
    with wh.read() as db:
        champions = [m for target in TARGETS if (m := registry.champion(db, target, moment.day))]
        span = {"first": days_before(db, moment.day, WATCHED_DAYS), "day": moment.day}
        inputs = scalar(db, sql(__file__, "inputs_digest"), span | {"known_at": moment.known_at})
        digest = f"{inputs} {[m.model_id for m in champions]} {moment.preview} {settings.horizon}"
        done = db.execute(
            "SELECT notes, problems FROM internal.forecast_steps WHERE day = ? AND digest = ?",
            [moment.day, digest],
        ).fetchall()
    if done:
        ((notes, problems),) = done
        outcome = Outcome(f"{moment.day} is up to date", notes=notes, problems=problems)
    else:
        from tasks.forecasting.issue import issue_forecasts
        from tasks.forecasting.ledger import update_ledger

        outcome = issue_forecasts(wh, settings, moment, champions)
        outcome.summary += f"; {update_ledger(wh, settings, moment)} realised"
        with wh.write("recording the forecast", bookkeeping=True) as db:
            db.execute(
                "INSERT OR REPLACE INTO internal.forecast_steps VALUES (?, ?, ?, ?)",
                [moment.day, digest, outcome.notes, outcome.problems],
            )
    project_texts(wh, moment.now)
    return outcome
