"""The exchange's trading days, kept in `sessions`, from which the time rule is applied in SQL."""

from datetime import date, datetime, timedelta
from importlib.metadata import version
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from duckdb import DuckDBPyConnection

from warehouse.errors import WarehouseError
from warehouse.queries import scalar, sql
from warehouse.schema import read_meta, write_meta

if TYPE_CHECKING:
    import pandas as pd

FIRST_DAY = date(1970, 1, 1)


def timezone(db: DuckDBPyConnection) -> ZoneInfo:
    """The exchange's time zone."""
    return ZoneInfo(read_meta(db)["timezone"])


def days_before(db: DuckDBPyConnection, day: date, count: int) -> date:
    """The trading day `count` before `day`, or the calendar's first."""
    earlier = "SELECT day FROM sessions WHERE day < ? ORDER BY day DESC LIMIT ?"
    return scalar(db, f"SELECT min(day) FROM ({earlier})", [day, count]) or day


def sync_calendar(
    db: DuckDBPyConnection, exchange: str, cutoff_minutes: int, now: datetime
) -> None:
    """Make `sessions` agree with the settings and reach to the end of next year."""
    meta = read_meta(db)
    rule = f"{exchange} with the cutoff {cutoff_minutes} minutes before the open"
    if meta.get("time_rule", rule) != rule and _holds_data(db):
        raise WarehouseError(
            f"This home's data was filed for {meta['time_rule']}, but newstape.toml now says "
            f"{rule}. Put the settings back, or import the data into a new home."
        )
    edition = version("exchange_calendars")
    if (
        meta.get("time_rule") == rule
        and meta.get("calendar_edition") == edition
        and int(meta["calendar_year"]) >= now.year
    ):
        return
    schedule, zone = trading_days(exchange, date(now.year + 1, 12, 31))
    schedule["cutoff_at"] = schedule["open_at"] - timedelta(minutes=cutoff_minutes)
    db.register("schedule", schedule)
    db.execute(sql(__file__, "calendar"))
    db.unregister("schedule")
    write_meta(db, time_rule=rule, timezone=zone, calendar_edition=edition, calendar_year=now.year)


def trading_days(exchange: str, last_day: date) -> tuple["pd.DataFrame", str]:
    """Day, open_at and close_at of each session whose holidays are on record, and the zone."""
    import exchange_calendars

    try:
        bounds = exchange_calendars.get_calendar(exchange)
    except exchange_calendars.errors.InvalidCalendarName:
        raise WarehouseError(
            f"There is no exchange {exchange!r}. Use its ISO 10383 code, such as XNYS, XLON, "
            "XHKG or XSHG."
        ) from None
    earliest, latest = bounds.bound_min(), bounds.bound_max()
    calendar = exchange_calendars.get_calendar(
        exchange,
        start=max(FIRST_DAY, earliest.date()) if earliest else FIRST_DAY,
        end=min(last_day, latest.date()) if latest else last_day,
    )
    schedule = calendar.schedule[["open", "close"]].add_suffix("_at")
    return schedule.rename_axis("day").reset_index(), str(calendar.tz)


def _holds_data(db: DuckDBPyConnection) -> bool:
    return bool(scalar(db, "SELECT EXISTS (FROM prices) OR EXISTS (FROM texts)"))
