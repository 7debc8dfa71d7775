"""Checks that no single row can fail: gaps, stale prices, repeats, future dates, news coverage."""

import hashlib
from datetime import timedelta
from typing import Any

from models.errors import UserError
from tasks.loading.wording import listed
from tasks.market import MarketSettings
from tasks.moment import Moment
from tasks.quality.results import record_checks, user_suite_path
from tasks.step import Outcome
from warehouse.queries import scalar, sql
from warehouse.store import Warehouse

_WINDOW = timedelta(days=92)


def check_health(wh: Warehouse, market: MarketSettings, moment: Moment) -> Outcome:
    """Judge each ticker at the moment's cutoff. The suite runs again only if its input changed."""
    parameters = {
        "day": moment.day,
        "first_day": moment.day - _WINDOW,
        "known_at": moment.known_at,
        "tomorrow": moment.now + timedelta(days=1),
        "tickers": list(market.tickers),
        "delisted": [ticker for ticker, last in market.delisted.items() if last < moment.day],
    }
    users = user_suite_path(wh.home, "health")
    with wh.read() as db:
        result = db.execute(sql(__file__, "health"), parameters)
        names, rows = [column[0] for column in result.description], result.fetchall()
        seen = scalar(db, "SELECT digest FROM internal.health_digests WHERE day = ?", [moment.day])
    if not rows:
        return Outcome("no ticker has recent prices")
    digest = hashlib.sha256(
        repr((rows, users.exists() and users.read_bytes())).encode()
    ).hexdigest()
    if digest != seen:
        try:
            _validate(wh, moment, names, rows, digest)
        except UserError as error:
            return Outcome("not checked", problems=[str(error)])
    with wh.read() as db:
        checks = db.execute(
            "SELECT success, critical, failure, examples FROM checks "
            "WHERE suite = 'health' AND day = ? ORDER BY rowid",
            [moment.day],
        ).df()
    held = checks["success"].sum()
    outcome = Outcome(f"{held} of {len(checks)} expectations hold for {len(rows):,} tickers")
    outcome.tables["checks"] = checks.rename(
        columns={"success": "held", "failure": "guards against"}
    )
    for success, critical, failure, examples in checks.itertuples(index=False):
        if not success:
            (outcome.problems if critical else outcome.notes).append(f"{failure}: {examples}")
    return outcome


def _validate(
    wh: Warehouse, moment: Moment, names: list[str], rows: list[tuple[Any, ...]], digest: str
) -> None:
    import pandas as pd

    from tasks.quality.data_docs import write_data_docs
    from tasks.quality.rules import HEALTH_RULES
    from tasks.quality.suite import Suite

    frame = pd.DataFrame(rows, columns=names)
    suite = Suite(wh.home, "health", HEALTH_RULES)
    for check, positions in suite.validate(frame):
        check.examples.append(listed(frame["ticker"].iloc[positions].tolist()))
    with wh.write("recording checks") as db:
        db.execute("DELETE FROM checks WHERE suite = 'health' AND day = ?", [moment.day])
        db.execute("DELETE FROM internal.health_digests WHERE day = ?", [moment.day])
        db.execute("INSERT INTO internal.health_digests VALUES (?, ?)", [moment.day, digest])
        record_checks(db, suite, "warehouse", moment.now, moment.day)
    write_data_docs(wh.home, suite, f"the warehouse at the cutoff of {moment.day}", moment.now)
