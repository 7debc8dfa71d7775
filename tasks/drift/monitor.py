"""The drift step: scores the days not yet scored, and raises an alert for each new incident."""

from datetime import date

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from models.drift.changes import Reading
from models.drift.subjects import MEANINGS
from models.drift.thresholds import HISTORY_DAYS, score
from models.errors import UserError
from tasks.drift import history
from tasks.drift.evidence import gather
from tasks.drift.settings import DriftSettings
from tasks.embedding.vectors import read_vectors
from tasks.moment import Moment
from tasks.step import Event, Outcome
from warehouse.calendar import days_before
from warehouse.home import Home
from warehouse.queries import scalar
from warehouse.store import Warehouse

CATCH_UP_DAYS = 21
_SHOWN = ["subject", "score", "threshold", "breached", "incident", "detail"]


def check_drift(
    wh: Warehouse, settings: DriftSettings, encoder: str, moment: Moment, since: date | None = None
) -> Outcome:
    """Scores the last day whose cutoff has passed, and the unscored days just before it.

    With `since`, every day from then on is scored afresh.
    """
    with wh.read() as db:
        # A preview holds only part of its day's news, which would look like a dying feed.
        day = scalar(db, "SELECT max(day) FROM sessions WHERE cutoff_at <= ?", [moment.known_at])
        if since and since > day:
            raise UserError(f"--from {since} is after the last day that can be scored, {day}.")
        evidence = gather(db, encoder, days_before(db, day, HISTORY_DAYS), day)
        digest = evidence.digest(encoder, settings)
        if not since and digest == history.digest_of(db, day):
            return _outcome(db, day, [])
        start = since or history.first_unscored(db, day, CATCH_UP_DAYS)
        if start < day:
            evidence = gather(db, encoder, days_before(db, start, HISTORY_DAYS), day)

    ids = evidence.encoded["text_id"].to_numpy()
    encoded = read_vectors(wh, encoder, ids) if len(ids) else (np.empty((0, 0)), np.empty(0))
    readings = evidence.readings(*encoded)
    scores = score(readings, pd.Timestamp(start), settings.sensitivity)
    with wh.read() as db:
        alerts = history.grouped(db, scores, start, day).query("alert")
    reported = {pd.Timestamp(day), *alerts["day"]} & set(scores["day"])
    reports = {each: _write_report(wh.home, readings, scores, each) for each in sorted(reported)}
    scores["report"] = [reports.get(each) for each in scores["day"]]

    with wh.write("storing drift scores") as db:
        outcome = _outcome(db, day, history.store(db, scores, start, day, digest))
        if since:
            found = history.incidents_until(db, day).iloc[::-1]
            found = found[found["opened"] >= pd.Timestamp(since)]
            outcome.tables = {"drift alerts": found[["opened", "last_seen", "kind", "detail"]]}
        return outcome


def _write_report(
    home: Home, readings: list[Reading], rows: pd.DataFrame, day: pd.Timestamp
) -> str | None:
    from tasks.drift.evidently_report import write_evidently_report

    path = home.reports / "drift" / f"{day:%Y-%m-%d}.html"
    written = write_evidently_report(path, readings, rows[rows["day"] == day], day)
    return home.relative(path) if written else None


def _outcome(db: DuckDBPyConnection, day: date, new: list[str]) -> Outcome:
    scores = db.execute("FROM drift WHERE day = ? ORDER BY family, subject", [day]).df()
    if scores.empty:
        return Outcome("nothing to score: drift needs recent prices or news")
    ongoing = history.incidents_until(db, day).query("is_open")
    outcome = Outcome(
        f"{len(scores)} subjects scored for {day}, {scores['breached'].sum()} over threshold; "
        f"open incidents: {len(ongoing)}",
        tables={"drift": scores[_SHOWN]},
    )
    for row in ongoing.to_dict("records"):
        message = f"{MEANINGS[row['kind']]} ({row['opened']:%Y-%m-%d}). {row['detail']}."
        outcome.notes.append(message)
        if row["incident"] in new:
            payload = {key: row[key] for key in ("incident", "family", "subject")}
            outcome.events.append(Event(f"newstape.drift.{row['kind']}", message, payload))
    if calibrating := scores["threshold"].isna().sum():
        outcome.notes.append(f"{calibrating} subjects have too short a past to raise an alert yet.")
    return outcome
