"""Clearing out old reports and what killed runs left behind."""

import time
from pathlib import Path

from tasks.housekeeping.settings import HousekeepingSettings
from tasks.step import Outcome
from warehouse.files import PARTIAL_SUFFIX, remove
from warehouse.home import Home

DAY_SECONDS = 86_400
DAILY_REPORTS = ("morning", "drift")


def prune(home: Home, settings: HousekeepingSettings) -> Outcome:
    """Ages are by the wall clock, since a replay of an old day makes a new report."""
    expired = [
        report
        for kind in DAILY_REPORTS
        for report in (home.reports / kind).glob("*")
        if _age_in_days(report) > settings.keep_report_days
    ]
    abandoned = [
        partial
        for folder in (home.state, home.vectors, home.models, home.reports)
        for partial in folder.rglob(f".*{PARTIAL_SUFFIX}")
        if _age_in_days(partial) > 1
    ]
    for path in (*expired, *abandoned):
        remove(path)
    if not expired and not abandoned:
        return Outcome("Nothing to remove.")
    return Outcome(f"Removed {len(expired)} old reports and {len(abandoned)} unfinished files.")


def _age_in_days(path: Path) -> float:
    try:
        return (time.time() - path.stat().st_mtime) / DAY_SECONDS
    except FileNotFoundError:  # another run has just finished it
        return 0.0
