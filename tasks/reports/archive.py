"""Where the morning reports are kept."""

from datetime import date
from pathlib import Path

from models.errors import UserError
from warehouse.home import Home


def report_path(home: Home, day: date | str) -> Path:
    return home.reports / "morning" / f"{day}.html"


def find_report(home: Home, day: date | None = None) -> Path:
    """The report of `day`, or else that of the latest day."""
    pattern = report_path(home, day or "????-??-??")
    found = max(pattern.parent.glob(pattern.name), default=None)
    if found is None:
        which, option = (f" for {day}", f" --as-of {day}") if day else ("", "")
        raise UserError(
            f"There is no morning report{which} in {home.root}. `newstape run{option}` writes one."
        )
    return found
