"""One market of the drift benchmark, and the real data."""

from datetime import date

import pytest

from benchmarks.drift import FAULTS, remembering, score_days, try_fault
from tasks.drift.monitor import check_drift
from tasks.drift.settings import DriftSettings
from tasks.loading.importing import import_files
from tasks.market import MarketSettings
from tasks.moment import moment_for
from warehouse.store import connect


@pytest.fixture(scope="module")
def db(watched_once, tmp_path_factory):
    watched = watched_once.copy(tmp_path_factory.mktemp("faults") / "home")
    with connect(watched.wh.home.database, read_only=False) as db:
        yield db


@pytest.fixture(scope="module")
def encode(tiny_encoder):
    return remembering(str(tiny_encoder), precision="full")


def test_a_stationary_market_alerts_on_at_most_two_days_in_a_hundred(db, market, encode):
    rows = score_days(db, market.days[0], market.days[60], market.days[-1], encode)
    assert rows.subject.nunique() == 21
    assert rows.groupby("day").alert.any().mean() <= 0.02


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_is_caught_under_its_cause(db, market, encode, name):
    fault = FAULTS[name]
    trial = try_fault(db, market.days, fault, encode)
    assert trial["days"] <= (20 if fault.family.endswith("model") else 3)
    assert trial["alerts of its family"] == 1


def test_the_feed_loss_of_2019_and_the_crash_of_2020(real_data, warehouse, now, without_evidently):
    news = warehouse.home.root / "news.parquet"
    with warehouse.read() as db:
        source = db.read_parquet(str(real_data / "us" / "news.parquet"))
        source.filter("published_at BETWEEN '2019-06-01' AND '2020-04-02'").to_parquet(str(news))
        moment = moment_for(db, now, date(2020, 4, 1))
    import_files(warehouse, "prices", [real_data / "us" / "prices"], MarketSettings(), now)
    import_files(warehouse, "news", [news], MarketSettings(), now)

    outcome = check_drift(warehouse, DriftSettings(), "none", moment, since=date(2019, 8, 1))

    feed, market = outcome.tables["drift alerts"].itertuples()
    assert (feed.kind, feed.opened.date()) == ("feed", date(2019, 9, 17))
    assert "articlefeeds.nasdaq.com went silent" in feed.detail
    assert market.kind == "market"
    assert date(2020, 2, 24) <= market.opened.date() <= date(2020, 3, 2)
    assert market.last_seen.date() == date(2020, 4, 1)
