"""The stored drift scores and their incidents."""

from datetime import date

import pandas as pd
from duckdb import DuckDBPyConnection

from models.drift.incidents import QUIET_DAYS, Incident, group
from warehouse.calendar import days_before
from warehouse.queries import scalar, sql


def incidents_until(db: DuckDBPyConnection, day: date) -> pd.DataFrame:
    """Every incident as it stood on `day`, the newest first."""
    return db.execute(sql(__file__, "incidents"), {"day": day, "quiet_days": QUIET_DAYS}).df()


def grouped(db: DuckDBPyConnection, scores: pd.DataFrame, first: date, last: date) -> pd.DataFrame:
    """The new scores of `first` to `last` and the stored later ones, grouped into incidents.

    Later rows are regrouped because a replay may find that their incident began earlier.
    """
    before = incidents_until(db, days_before(db, first, 1))
    earlier = before[["family", "kind", "opened", "last_seen"]].itertuples(index=False)
    later = db.execute("FROM drift WHERE day > ?", [last]).df()[scores.columns]
    return group(
        pd.concat([scores, later], ignore_index=True),
        pd.Index(db.execute("SELECT day FROM sessions ORDER BY day").df()["day"]),
        [Incident(*row) for row in earlier],
    )


def store(
    db: DuckDBPyConnection, scores: pd.DataFrame, first: date, last: date, digest: str
) -> list[str]:
    """Replaces the scores of `first` to `last`, and returns the incidents that are new."""
    known = {name for (name,) in db.execute("SELECT incident FROM drift WHERE alert").fetchall()}
    rows = grouped(db, scores, first, last)
    db.register("scored", rows)
    db.execute("DELETE FROM drift WHERE day >= ?", [first])
    db.execute("INSERT INTO drift BY NAME FROM scored")
    db.execute("DELETE FROM internal.drift_inputs WHERE day BETWEEN ? AND ?", [first, last])
    db.execute(
        "INSERT INTO internal.drift_inputs "
        "SELECT day, if(day = $last, $digest, '') FROM sessions WHERE day BETWEEN $first AND $last",
        {"first": first, "last": last, "digest": digest},
    )
    return [name for name in rows.loc[rows["alert"], "incident"] if name not in known]


def first_unscored(db: DuckDBPyConnection, day: date, reach: int) -> date:
    """The first of the `reach` trading days before `day` that no check covered, or else `day`."""
    query = (
        "SELECT min(day) FROM sessions ANTI JOIN internal.drift_inputs USING (day) "
        "WHERE day BETWEEN ? AND ?"
    )
    return scalar(db, query, [days_before(db, day, reach), day]) or day


def digest_of(db: DuckDBPyConnection, day: date) -> str | None:
    """The digest of the evidence that `day` was last scored on."""
    digest: str | None = scalar(db, "SELECT digest FROM internal.drift_inputs WHERE day = ?", [day])
    return digest
