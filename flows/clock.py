"""The one place that reads the time."""

import os
from datetime import UTC, datetime
from pathlib import Path

CLOCK_VARIABLE = "NEWSTAPE_CLOCK"


def now() -> datetime:
    """The time or, in a rehearsal, the instant in the file that NEWSTAPE_CLOCK names."""
    if path := os.environ.get(CLOCK_VARIABLE):
        return datetime.fromisoformat(Path(path).read_text(encoding="utf-8").strip())
    return datetime.now(UTC)
