"""The one place that reads the time."""

import os
import time
from datetime import UTC, datetime
from pathlib import Path

CLOCK_VARIABLE = "NEWSTAPE_CLOCK"


def now() -> datetime:
    """The time or, in a rehearsal, the instant in the file that NEWSTAPE_CLOCK names."""
    if path := os.environ.get(CLOCK_VARIABLE):
        return datetime.fromisoformat(Path(path).read_text(encoding="utf-8").strip())
    return datetime.now(UTC)


def wait_until(instant: datetime) -> datetime:
    """Sleep until `instant`, and return the time then."""
    while (current := now()) < instant:
        time.sleep(min((instant - current).total_seconds(), 5))
    return current
