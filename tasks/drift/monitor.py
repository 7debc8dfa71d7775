"""The drift step: scores the days not yet scored, and raises an alert for each new incident."""

from datetime import date

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from models.drift import incidents, thresholds
from models.drift.changes import Reading
from models.drift.subjects import MEANINGS
from models.errors import UserError
from tasks.drift.evidence import gather
from tasks.drift.settings import DriftSettings
from tasks.embedding.vectors import read_vectors
from tasks.moment import Moment
from tasks.step import Event, Outcome
from warehouse.home import Home
from warehouse.queries import scalar, sql
from warehouse.store import Warehouse

CATCH_UP_DAYS = 21
_INCIDENT = ["family", "kind", "opened", "last_seen"]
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
        start = since or _first_unscored(db, day)
        evidence = gather(db, encoder, _days_before(db, start, thresholds.HISTORY_DAYS), day)
        digest = evidence.digest(encoder, settings)
        if not since and start == day and digest == _stored_digest(db, day):
            return _outcome(db, day, [])
        earlier = incidents_until(db, _days_before(db, start, 1))

    ids = evidence.encoded["text_id"].to_numpy()
    encoded = read_vectors(wh, encoder, ids) if len(ids) else (np.empty((0, 0)), np.empty(0))
    readings = evidence.readings(*encoded)
    rows = incidents.group(
        thresholds.score(readings, pd.Timestamp(start), settings.sensitivity),
        [reading.subject for reading in readings],
        evidence.days,
        [incidents.Incident(*row) for row in earlier[_INCIDENT].itertuples(index=False)],
    )
    reported = {pd.Timestamp(day), *rows.loc[rows["alert"], "day"]} & set(rows["day"])
    reports = {each: _write_report(wh.home, readings, rows, each) for each in sorted(reported)}
    rows["report"] = [reports.get(each) for each in rows["day"]]

    with wh.write("storing drift scores") as db:
        known = {name for (name,) in db.execute("SELECT incident FROM drift_incidents").fetchall()}
        db.register("scored", rows)
        db.execute("DELETE FROM drift WHERE day BETWEEN ? AND ?", [start, day])
        db.execute("INSERT INTO drift BY NAME FROM scored")
        db.execute("DELETE FROM internal.drift_inputs WHERE day = ?", [day])
        db.execute("INSERT INTO internal.drift_inputs VALUES (?, ?)", [day, digest])
        new = [name for name in rows.loc[rows["alert"], "incident"] if name not in known]
        outcome = _outcome(db, day, new)
        if since:
            found = incidents_until(db, day)
            found = found[found["opened"] >= pd.Timestamp(since)]
            outcome.tables = {"drift incidents": found[["opened", "last_seen", "kind", "detail"]]}
        return outcome


def incidents_until(db: DuckDBPyConnection, day: date) -> pd.DataFrame:
    """Every incident as it stood on `day`, the newest first."""
    parameters = {"day": day, "quiet_days": incidents.QUIET_DAYS}
    return db.execute(sql(__file__, "incidents"), parameters).df()


def _first_unscored(db: DuckDBPyConnection, day: date) -> date:
    start: date = scalar(
        db,
        "SELECT min(day) FROM sessions WHERE day >= $earliest AND day > "
        "(SELECT coalesce(max(day), '-infinity') FROM internal.drift_inputs WHERE day <= $day)",
        {"earliest": _days_before(db, day, CATCH_UP_DAYS), "day": day},
    )
    return min(start or day, day)


def _days_before(db: DuckDBPyConnection, day: date, count: int) -> date:
    earlier = "SELECT day FROM sessions WHERE day < ? ORDER BY day DESC LIMIT ?"
    return scalar(db, f"SELECT min(day) FROM ({earlier})", [day, count]) or day


def _stored_digest(db: DuckDBPyConnection, day: date) -> object:
    return scalar(db, "SELECT digest FROM internal.drift_inputs WHERE day = ?", [day])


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
    ongoing = incidents_until(db, day).query("is_open")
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
