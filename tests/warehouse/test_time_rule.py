from datetime import UTC, date, datetime, timedelta

import exchange_calendars
import numpy as np
import pandas as pd
import pytest

from models.errors import UserError
from tasks.loading.importing import import_files
from tasks.market import MarketSettings, sync_market
from tasks.moment import moment_for
from warehouse.errors import WarehouseError


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("now", "day", "preview"),
    [
        ("2024-03-08 13:59", "2024-03-08", True),
        ("2024-03-08 14:00", "2024-03-08", False),
        ("2024-03-08 14:30", "2024-03-11", True),
        ("2024-03-11 13:00", "2024-03-11", False),  # summer time has begun
        ("2024-03-28 20:00", "2024-04-01", True),  # Good Friday
    ],
)
def test_a_plain_run_is_for_the_next_day_to_open(empty_warehouse, now, day, preview):
    with empty_warehouse.read() as db:
        moment = moment_for(db, at(now))
    assert (str(moment.day), moment.preview, moment.replayed) == (day, preview, False)


def test_a_replay_stands_at_its_cutoff(empty_warehouse, now):
    with empty_warehouse.read() as db:
        moment = moment_for(db, now, date(2020, 12, 31))
    assert (moment.known_at, moment.replayed) == (at("2020-12-31 14:00"), True)


@pytest.mark.parametrize(
    ("day", "message"), [("2020-12-25", "next one is 2020-12-28"), ("2024-07-01", "in the future")]
)
def test_a_day_that_cannot_be_replayed_is_refused(empty_warehouse, now, day, message):
    with empty_warehouse.read() as db, pytest.raises(UserError, match=message):
        moment_for(db, now, date.fromisoformat(day))


@pytest.mark.parametrize(("exchange", "minutes"), [("XNYS", 30), ("XSHG", 5), ("XASX", 120)])
def test_text_belongs_to_the_first_cutoff_it_makes(warehouse, tmp_path, now, exchange, minutes):
    market = MarketSettings(exchange=exchange, cutoff_minutes=minutes)
    sync_market(warehouse, market, now)
    opens = exchange_calendars.get_calendar(exchange, "2019-01-01", "2024-01-31").opens
    cutoffs = opens - timedelta(minutes=minutes)
    rng = np.random.default_rng(minutes)
    seconds = np.concatenate([rng.integers(-1, 2, 300), rng.integers(-400_000, 400_000, 300)])
    times = pd.DatetimeIndex(rng.choice(cutoffs[20:-20], 600)) + pd.to_timedelta(seconds, "s")
    titles = [f"Story {number:03}" for number in range(600)]
    pd.DataFrame({"ticker": "A", "published_at": times, "title": titles}).to_csv(
        tmp_path / "news.csv", index=False
    )
    import_files(warehouse, "news", [tmp_path / "news.csv"], market, now)
    with warehouse.read() as db:
        days = db.execute("SELECT day FROM news ORDER BY title").fetchall()
    assert days == [(cutoffs[cutoffs >= time].index[0].date(),) for time in times]


def test_the_rule_cannot_change_under_stored_data(loaded, now):
    with pytest.raises(WarehouseError, match="filed for XNYS"):
        sync_market(loaded, MarketSettings(exchange="XLON"), now)


def test_the_universe_is_listed_tickers_with_a_bar_the_day_before(loaded, market, now):
    settings = MarketSettings(tickers=["zzaaa", "ZZAAB"], delisted={"ZZAAB": market.days[9]})
    sync_market(loaded, settings, now)
    with loaded.read() as db:
        spans = db.execute("SELECT ticker, min(day), max(day) FROM universe GROUP BY 1 ORDER BY 1")
        assert spans.fetchall() == [
            ("ZZAAA", market.days[1], market.days[-1]),
            ("ZZAAB", market.days[1], market.days[9]),
        ]
