"""Counting in trading days."""

from datetime import date

from duckdb import DuckDBPyConnection

from models.errors import UserError
from tasks.moment import Moment, moment_for
from warehouse.queries import scalar


def days_before(db: DuckDBPyConnection, day: date, count: int) -> date:
    """The trading day `count` before `day`, or the calendar's first."""
    earlier: date | None = scalar(
        db,
        "SELECT min(day) FROM (SELECT day FROM sessions WHERE day < ? ORDER BY day DESC LIMIT ?)",
        [day, count],
    )
    return earlier or day


def latest_with_bars(db: DuckDBPyConnection, moment: Moment) -> Moment:
    """`moment`, or if prices end earlier, the last day that they let newstape forecast."""
    day = scalar(db, "SELECT max(day) FROM universe WHERE day <= ?", [moment.day])
    if day is None:
        raise UserError(
            f"There are no prices of the universe before {moment.day}. Import some with "
            "`newstape import prices`, or give a later day."
        )
    return moment if day == moment.day else moment_for(db, moment.now, day)
