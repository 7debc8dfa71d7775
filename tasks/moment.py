"""The instant that a run stands at."""

from dataclasses import dataclass
from datetime import date, datetime

from duckdb import DuckDBPyConnection

from models.errors import UserError
from warehouse.queries import scalar


@dataclass(frozen=True)
class Moment:
    """A run for trading day `day`. It sees bars before `day` and text up to `known_at`."""

    day: date
    cutoff: datetime
    open_at: datetime
    now: datetime
    as_of: bool

    @property
    def known_at(self) -> datetime:
        return min(self.now, self.cutoff)

    @property
    def preview(self) -> bool:
        """The cutoff is still to come, so a later run replaces this one's forecast."""
        return self.now < self.cutoff

    @property
    def replayed(self) -> bool:
        """The market has opened, so the forecast stays out of the live track record."""
        return self.now > self.open_at


def moment_for(db: DuckDBPyConnection, now: datetime, as_of: date | None = None) -> Moment:
    """The moment of a run at `now`: for the day `as_of`, or else for the next day to open."""
    upcoming = scalar(db, "SELECT min(day) FROM sessions WHERE open_at > ?", [now])
    last_known = scalar(db, "SELECT max(day) FROM sessions")
    day = as_of or upcoming
    if day is None or (upcoming is None and day > last_known):
        raise UserError(
            f"The exchange's holidays are on record only up to {last_known}. Upgrade the "
            "exchange-calendars package, or give an earlier day with --as-of."
        )
    if upcoming and day > upcoming:
        raise UserError(f"{day} is in the future. The next trading day to open is {upcoming}.")
    ((trading_day, cutoff, open_at),) = db.execute(
        "SELECT day, cutoff_at, open_at FROM sessions WHERE day >= ? ORDER BY day LIMIT 1", [day]
    ).fetchall()
    if trading_day != day:
        raise UserError(f"{day} is not a trading day. The next one is {trading_day}.")
    return Moment(day, cutoff, open_at, now, as_of=as_of is not None)
