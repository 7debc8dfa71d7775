"""The morning report: one page with the day's forecasts and how far to trust them."""

import hashlib
import re
from typing import Any

import pandas as pd
from duckdb import DuckDBPyConnection

from models.drift.subjects import MEANINGS
from tasks.drift.history import incidents_until
from tasks.moment import Moment
from tasks.reports.archive import report_path
from tasks.reports.pages import TEMPLATES, write_page
from tasks.reports.track_record import track_record
from tasks.step import Outcome
from warehouse.home import Home
from warehouse.queries import sql
from warehouse.store import Warehouse

_QUERIES = (
    "arrivals",
    "drift",
    "failed_checks",
    "forecasts",
    "headlines",
    "models",
    "posts",
    "quarantined",
    "scores",
    "sources",
    "verdicts",
)
_DATA_DOCS = "reports/quality/index.html"


def write_report(wh: Warehouse, moment: Moment) -> Outcome:
    """Writes reports/morning/<day>.html, unless it would show nothing new."""
    with wh.read() as db:
        frames = {name: _read(db, name, moment) for name in _QUERIES}
        frames["incidents"] = incidents_until(db, moment.day).head(5)
    links = _links(wh.home, frames)
    state = (moment.preview, links, [frame.to_csv() for frame in frames.values()])
    digest = hashlib.sha256(repr(state).encode()).hexdigest()

    path = report_path(wh.home, moment.day)
    if not (path.exists() and digest.encode() in path.read_bytes()):
        scores = frames.pop("scores")
        write_page(
            path,
            TEMPLATES / "morning.html",
            moment=moment,
            digest=digest,
            links=links,
            data_docs=links.get(_DATA_DOCS),
            meanings=MEANINGS,
            live=track_record(scores[~scores["replayed"]]),
            replayed=track_record(scores[scores["replayed"]]),
            **{name: _records(frame) for name, frame in frames.items()},
        )
    return Outcome(str(path))


def _read(db: DuckDBPyConnection, name: str, moment: Moment) -> pd.DataFrame:
    query = sql(__file__, name)
    wanted = {key: getattr(moment, key) for key in re.findall(r"\$(\w+)", query)}
    return db.execute(query, wanted).df()


def _records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    records: list[dict[Any, Any]] = (
        frame.astype(object).where(frame.notna(), None).to_dict("records")
    )
    return records


def _links(home: Home, frames: dict[str, pd.DataFrame]) -> dict[str, str]:
    """Relative links, which survive a move of the home, to the pages that have not been pruned."""
    named = [frames[name]["report"].dropna() for name in ("drift", "incidents", "verdicts")]
    pages = sorted({_DATA_DOCS, *pd.concat(named)})
    return {page: f"../../{page}" for page in pages if (home.root / page).exists()}
