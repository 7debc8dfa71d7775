from datetime import timedelta

import pytest

from models.errors import UserError
from tasks.drift.monitor import CATCH_UP_DAYS, check_drift
from tasks.drift.settings import DriftSettings
from tasks.moment import moment_for

pytestmark = pytest.mark.usefixtures("without_evidently")

EVERYTHING = "FROM drift ORDER BY day, subject"
ALERTS = "SELECT opened, kind, last_seen FROM drift_incidents ORDER BY opened"


def test_a_dead_feed_is_one_event_however_many_runs_see_it(watched, market):
    watched.plant("one of two feeds stops", market.days[-4])
    events = [watched.check(day).events for day in (*market.days[-4:], market.days[-1])]

    assert [len(each) for each in events] == [0, 1, 0, 0, 0]
    assert events[1][0].name == "newstape.drift.feed"
    assert "generated-wire went silent" in events[1][0].message
    assert watched.rows(ALERTS) == [(market.days[-3], "feed", market.days[-1])]


def test_a_wilder_market_and_a_bad_model_have_events_of_their_own(watched, market):
    watched.change("UPDATE prices SET high = high * 1.06 WHERE day >= ?", [market.days[-4]])
    watched.plant("gap model reversed", market.days[-12])
    assert {(event.name, event.payload["family"]) for event in watched.check().events} == {
        ("newstape.drift.market", "market"),
        ("newstape.drift.skill", "gap-model"),
    }


def test_a_repeat_writes_nothing_until_the_evidence_or_the_settings_change(watched, market):
    first = watched.check()
    watched.wh.publish()
    assert watched.check().summary == first.summary
    assert not watched.wh.publish()

    limit = "SELECT threshold FROM drift WHERE day = ? AND subject = 'volatility'"
    ((before,),) = watched.rows(limit, [market.days[-1]])
    watched.check(sensitivity=2)
    assert watched.rows(limit, [market.days[-1]]) == [(pytest.approx(before / 2, abs=1e-6),)]

    watched.plant("one ticker in cents", market.days[-1])
    assert "ZZAAB closed at" in watched.check().events[0].message


@pytest.mark.parametrize("back", [5, 70])
def test_a_replay_sees_nothing_later(watched, market, tmp_path, back):
    day = market.days[-back]
    then = watched.copy(tmp_path / "then")
    then.change("DELETE FROM prices WHERE day >= ?", [day])
    then.change("DELETE FROM news WHERE day > ?", [day])
    then.change("DELETE FROM forecasts WHERE day > ?", [day])
    then.change("UPDATE forecasts SET realised = NULL WHERE day = ?", [day])
    watched.plant("prices in cents", market.days[-back + 1])

    watched.check(day)
    then.check(day)

    assert watched.rows(EVERYTHING) == then.rows(EVERYTHING)
    assert watched.rows("SELECT count(DISTINCT day), max(day) FROM drift") == [
        (CATCH_UP_DAYS + 1, day)
    ]


def test_catching_up_gives_what_daily_runs_would_have(watched, market, tmp_path):
    watched.plant("all news stops", market.days[-3])
    watched.check(market.days[-4])
    away = watched.copy(tmp_path / "away")
    for day in market.days[-3:]:
        watched.check(day)

    assert len(away.check().events) == 1
    assert away.rows(EVERYTHING) == watched.rows(EVERYTHING)


def test_a_replay_that_finds_an_earlier_start_leaves_one_alert(watched, market):
    watched.plant("all news stops", market.days[-28])
    watched.check()
    watched.check(market.days[-20])
    assert [row[:2] for row in watched.rows(ALERTS)] == [(market.days[-27], "feed")]
    assert (
        watched.rows("FROM drift ANTI JOIN drift_incidents USING (incident) WHERE breached") == []
    )


def test_an_incident_that_is_over_is_listed_and_notifies_nobody(watched, market):
    watched.change("DELETE FROM news WHERE day BETWEEN ? AND ?", market.days[-50:-46:3])
    outcome = watched.check(since=market.days[-55])
    assert outcome.events == []
    assert outcome.tables["drift alerts"].opened.iloc[0].date() == market.days[-49]


def test_a_preview_does_not_judge_half_a_day_of_news(watched, market):
    watched.check(earlier=timedelta(hours=10))
    assert watched.rows("SELECT max(day) FROM drift") == [(market.days[-2],)]


def test_a_ticker_taken_off_the_list_is_not_missing(watched, market):
    watched.change("DELETE FROM prices WHERE ticker > 'ZZAAL' AND day >= ?", [market.days[-6]])
    watched.change("UPDATE internal.listed_tickers SET until_day = ?", [market.days[-5]])
    watched.change(
        "INSERT INTO internal.listed_tickers "
        "SELECT DISTINCT ticker, ?, NULL FROM prices WHERE ticker <= 'ZZAAL'",
        [market.days[-5]],
    )
    watched.check()
    assert watched.rows("SELECT max(score) FROM drift WHERE subject = 'missing bars'") == [(0,)]


def test_too_little_data_is_said_plainly(warehouse, watched, market, now):
    with warehouse.read() as db:
        moment = moment_for(db, now)
    assert "nothing to score" in check_drift(warehouse, DriftSettings(), "none", moment).summary
    assert "too short a past" in watched.check(market.days[20]).notes[-1]
    assert "subjects scored" in watched.check(market.days[2]).summary
    with pytest.raises(UserError, match="is after the last day"):
        watched.check(market.days[5], since=market.days[9])
