"""Mirroring the sources' marks into the warehouse, for `source_status`."""

from collections.abc import Mapping
from datetime import datetime

from tasks.sources.marks import marks_in_use
from warehouse.store import Warehouse


def record_states(wh: Warehouse, inbox: Mapping[str, str], now: datetime) -> None:
    """A watermark that has merely moved on is no reason to publish a snapshot."""
    rows = [
        (source, subject, m.state, m.detail, m.watermark, m.newest_at, m.since or now)
        for source, subject, m in marks_in_use(wh.home)
    ]
    with wh.read() as db:
        stored = db.execute("FROM internal.source_states").fetchall()
    since = {row[1]: row[-1] for row in stored if row[0] == "inbox"}
    rows += [("inbox", f, "failed", why, None, None, since.get(f, now)) for f, why in inbox.items()]
    if set(rows) != set(stored):
        same_states = {row[:4] for row in rows} == {row[:4] for row in stored}
        with wh.write("recording the sources' states", bookkeeping=same_states) as db:
            db.execute("DELETE FROM internal.source_states")
            if rows:
                values = ", ".join(["unnest(?)"] * len(rows[0]))
                columns = [*map(list, zip(*rows, strict=True))]
                db.execute(f"INSERT INTO internal.source_states SELECT {values}", columns)
