"""The `runs` table. A run holds a lock while it lives, which is how a killed one is told."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from warehouse.lock import is_held
from warehouse.queries import scalar
from warehouse.store import Warehouse


@dataclass(frozen=True)
class StepRecord:
    step: str
    seconds: float
    peak_mb: float
    summary: str


def lock_of(wh: Warehouse, run_id: str) -> Path:
    return wh.home.state / "runs" / f"{run_id}.lock"


def record_start(wh: Warehouse, run_id: str, command: str, now: datetime) -> list[str]:
    """Add the run, and return the ids of earlier ones that turn out to have been killed."""
    with wh.write("starting a run", bookkeeping=True) as db:
        # Prefect keeps a flow run's id when it is retried.
        db.execute("DELETE FROM runs WHERE run_id = ?", [run_id])
        db.execute("DELETE FROM run_steps WHERE run_id = ?", [run_id])
        running = db.execute("SELECT run_id FROM runs WHERE state = 'running'").fetchall()
        killed = [other for (other,) in running if not is_held(lock_of(wh, other))]
        for other in killed:
            db.execute(
                "UPDATE runs SET state = 'crashed', message = 'It ended without a trace.' "
                "WHERE run_id = ?",
                [other],
            )
            forget_lock(wh, other)
        db.execute(
            "INSERT INTO runs (run_id, command, started_at, state) VALUES (?, ?, ?, 'running')",
            [run_id, command, now],
        )
    return killed


def record_end(
    wh: Warehouse,
    run_id: str,
    day: date | None,
    state: str,
    message: str | None,
    steps: Sequence[StepRecord],
    now: datetime,
) -> None:
    """Close the run. It is worth publishing by itself if it ended unlike its command's last run."""
    with wh.read() as db:
        unchanged = scalar(
            db,
            "SELECT state = ? AND message IS NOT DISTINCT FROM ? FROM runs "
            "WHERE command = (SELECT command FROM runs WHERE run_id = ?) AND state <> 'running' "
            "ORDER BY started_at DESC LIMIT 1",
            [state, message, run_id],
        )
    with wh.write("ending a run", bookkeeping=bool(unchanged)) as db:
        db.execute(
            "UPDATE runs SET day = ?, state = ?, message = ?, finished_at = ? WHERE run_id = ?",
            [day, state, message, now, run_id],
        )
        for position, step in enumerate(steps, 1):
            db.execute(
                "INSERT INTO run_steps VALUES (?, ?, ?, ?, ?, ?)",
                [run_id, position, *vars(step).values()],
            )


def forget_lock(wh: Warehouse, run_id: str) -> None:
    for suffix in (".lock", ".holder"):
        lock_of(wh, run_id).with_suffix(suffix).unlink(missing_ok=True)
