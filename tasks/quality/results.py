"""Keeping a suite's results in `checks`."""

from datetime import date, datetime
from typing import TYPE_CHECKING

from duckdb import DuckDBPyConnection

if TYPE_CHECKING:
    from tasks.quality.suite import Suite


def record_checks(
    db: DuckDBPyConnection, suite: "Suite", origin: str, now: datetime, day: date | None = None
) -> None:
    db.executemany(
        "INSERT INTO checks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            [
                *(now, suite.name, origin, day, check.configuration["type"]),
                *(check.configuration["kwargs"].get("column"), check.reason, check.success),
                *(check.examined, check.unexpected, "; ".join(check.examples) or None),
            ]
            for check in suite.checks
        ],
    )
