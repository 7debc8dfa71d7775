"""Checks of what is stored."""

import json
from dataclasses import replace

from tasks.market import MarketSettings
from tasks.moment import moment_for
from tasks.quality.health import check_health
from tests.ingest.samples import as_csv, bars


def test_gaps_stale_prices_and_coverage(load, write, warehouse, days, now, tmp_path):
    histories = {
        "FINE": bars(days),
        "GAPPY": bars(days[:80] + days[83:]),
        "STALE": bars(days[:-3]),
        "GONE": bars(days[:-3]),
        "STUCK": bars(days[:-5]) + [bars([day], 110)[0] for day in days[-5:]],
    }
    for ticker, rows in histories.items():
        write(f"in/{ticker}.csv", as_csv(rows))
    load("prices", tmp_path / "in")
    stories = [f"{t},{days[60 if t == 'GAPPY' else -2]},Story" for t in histories]
    load("news", "\n".join(["ticker,date,title", *stories]))
    market = MarketSettings(delisted={"GONE": days[-4]})

    def check(as_of=None):
        with warehouse.read() as db:
            moment = moment_for(db, now, as_of)
        return check_health(warehouse, market, moment)

    outcome = check()
    assert outcome.problems == ["Prices are stale, with no bar for the last trading day: STALE"]
    assert outcome.notes == [
        "Bars are missing in the last three months: GAPPY",
        "The close has not moved for five trading days: STUCK",
        "No news for over ten trading days: GAPPY",
    ]
    warehouse.publish()
    again = check()
    assert replace(again, tables={}) == replace(outcome, tables={})
    assert again.tables["checks"].equals(outcome.tables["checks"])
    assert not warehouse.publish()
    assert "STALE" in (warehouse.home.reports / "quality" / "health.html").read_text()

    # An earlier day is judged on what was known then.
    earlier = check(days[65])
    assert earlier.problems == []
    assert earlier.notes == ["No news for over ten trading days: FINE, GONE, STALE, STUCK"]

    rule = {"type": "expect_column_values_to_be_between", "description": "Few stories"}
    suite = [rule | {"kwargs": {"column": "stories", "min_value": 1}}]
    write("warehouse/expectations/health.json", json.dumps(suite))
    assert "Few stories: GAPPY" in check().problems


def test_repeats_and_future_dates(load, warehouse, days, now):
    load("prices", as_csv(bars(days)))
    with warehouse.write("damage") as db:
        db.execute("INSERT INTO prices FROM prices WHERE day = ?", [days[-10]])
        moment = moment_for(db, now.replace(day=20))
    assert check_health(warehouse, MarketSettings(), moment).problems == [
        "Bars or stories are stored twice: AAPL",
        "Rows are dated in the future; check the clock: AAPL",
    ]
