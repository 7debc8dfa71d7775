"""The one transaction that takes staged rows into the tables and the quarantine."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa
from duckdb import DuckDBPyConnection

from tasks.loading.jumps import find_jumps
from tasks.loading.renames import TABLES, register_renames
from tasks.loading.staging import Batch, Staging
from tasks.market import Rename
from tasks.quality.results import record_checks
from warehouse.queries import scalar, sql

# Past this the load spills to disk, so that memory does not grow with the file.
_MEMORY_LIMIT = "1GB"


@dataclass
class Findings:
    """What a load met, beyond its counts."""

    causes: list[tuple[int, str]] = field(default_factory=list)  # rows, and the first one's reason
    restated: list[str] = field(default_factory=list)
    other_basis: list[str] = field(default_factory=list)
    jumps: list[str] = field(default_factory=list)
    changed: bool = False


def commit(
    db: DuckDBPyConnection, staging: Staging, renames: Sequence[Rename], origin: str
) -> Findings:
    """Load, and fill in each batch's counts. Files that were all seen before write nothing."""
    findings = Findings()
    batches = {batch.number: batch for batch in staging.batches if not batch.refusal}
    if not batches or not staging.files:
        return findings
    db.execute(f"SET memory_limit = '{_MEMORY_LIMIT}'")
    db.execute("SET VARIABLE files = ?", [staging.files])
    db.execute("SET VARIABLE now = ?", [staging.now])
    db.register("sources", pa.Table.from_pylist([*map(_described, batches.values())]))
    register_renames(db, renames)
    names = TABLES[staging.kind]
    db.execute(sql(__file__, "staged").format(**names))
    if staging.kind == "prices":
        db.execute(sql(__file__, "screen_bars"))
    db.execute(sql(__file__, "fail_batches"))
    if staging.kind == "prices":
        _load_prices(db, findings)
    else:
        db.execute(sql(__file__, "first_texts").format(table=staging.kind, **names))
        db.execute(sql(__file__, f"insert_{staging.kind}"))
    newly_quarantined = scalar(db, sql(__file__, "quarantine"), {"kind": staging.kind})
    for number, *counts in db.execute(sql(__file__, "counts")).fetchall():
        batches[number].loaded, batches[number].quarantined, batches[number].failed = counts
    findings.causes = db.execute(sql(__file__, "causes")).fetchall()
    logged = scalar(db, sql(__file__, "log_batches"), _counts(staging, list(batches.values())))
    findings.changed = bool(logged or newly_quarantined)
    if findings.changed:
        record_checks(db, staging.suite, origin, staging.now)
    return findings


def _described(batch: Batch) -> dict[str, object]:
    return {
        "batch": batch.number,
        "origin": batch.origin,
        "feed": batch.feed,
        "rows_read": batch.read,
        "max_bad": float(batch.options.max_bad),
        "forced": batch.options.replace,
    }


def _counts(staging: Staging, batches: list[Batch]) -> dict[str, object]:
    fields = ("origin", "read", "loaded", "repeats", "quarantined", "skipped", "failed")
    return {"kind": staging.kind} | {name: [getattr(b, name) for b in batches] for name in fields}


def _load_prices(db: DuckDBPyConnection, findings: Findings) -> None:
    """Files that hold the same ticker are taken in turn, each against what the last one left."""
    db.execute(sql(__file__, "incoming_bars"))
    changed: set[str] = set()
    for turn in range(1, (scalar(db, "SELECT max(turn) FROM incoming") or 0) + 1):
        db.execute("SET VARIABLE turn = ?", [turn])
        db.execute(sql(__file__, "compare_bars"))
        db.execute(sql(__file__, "write_bars"))
        for ticker, action in db.execute("SELECT ticker, action FROM plans ORDER BY 1").fetchall():
            if action != "merge":
                (findings.other_basis if action == "refuse" else findings.restated).append(ticker)
        changed |= {
            ticker for (ticker,) in db.execute("SELECT DISTINCT ticker FROM writes").fetchall()
        }
    findings.jumps = find_jumps(db, sorted(changed))
