"""Where a user's suites are kept, and where all suites' results go."""

from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from duckdb import DuckDBPyConnection

from warehouse.home import Home

if TYPE_CHECKING:
    from tasks.quality.suite import Suite


def user_suite_path(home: Home, name: str) -> Path:
    return home.root / "expectations" / f"{name}.json"


def record_checks(
    db: DuckDBPyConnection, suite: "Suite", origin: str, now: datetime, day: date | None = None
) -> None:
    db.executemany(
        "INSERT INTO checks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            [
                *(now, suite.name, origin, day, check.configuration["type"]),
                *(
                    check.configuration["kwargs"].get("column"),
                    check.reason,
                    check.critical,
                    check.success,
                ),
                *(check.examined, check.unexpected, "; ".join(check.examples) or None),
            ]
            for check in suite.checks
        ],
    )
