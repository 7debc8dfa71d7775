"""The last day that the stored prices let newstape forecast."""

from duckdb import DuckDBPyConnection

from models.errors import UserError
from tasks.moment import Moment, moment_for
from warehouse.queries import scalar


def latest_with_bars(db: DuckDBPyConnection, moment: Moment) -> Moment:
    """`moment`, or if prices end earlier, the last day that they let newstape forecast."""
    day = scalar(db, "SELECT max(day) FROM universe WHERE day <= ?", [moment.day])
    if day is None:
        raise UserError(
            f"There are no prices of the universe before {moment.day}. Import some with "
            "`newstape import prices`, or give a later day."
        )
    return moment if day == moment.day else moment_for(db, moment.now, day)
