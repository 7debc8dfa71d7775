from datetime import date

import pytest

from tasks.ranking.outcomes import update_outcomes

# Monday 3 June 2024 to the Monday after.
DAYS = [date(2024, 6, day) for day in (3, 4, 5, 6, 7, 10)]
LATER = date(2024, 6, 28)
OUTCOMES = "SELECT post_id, mpp, ml FROM post_outcomes ORDER BY post_id"


def add_bars(desk, ticker, days=range(6), idle=(), dividend=1.0):
    """Opens at 100. Day two has a high of 120, day three a low of 90, day four both wider."""
    for at in days:
        high, low = {1: (120, 99), 2: (101, 90), 3: (150, 50)}.get(at, (101, 99))
        desk.change(
            "INSERT INTO prices VALUES (?, ?, 100, ?, ?, 100, ?, ?, NULL, NULL)",
            *(ticker, DAYS[at], high, low, 100 * (1 if at else dividend), 0 if at in idle else 5),
        )


def test_both_stances_on_a_worked_example(bare):
    add_bars(bare, "A")
    add_bars(bare, "B", dividend=0.8)
    bare.post("bear", "A", DAYS[0], "down", "bearish")
    bare.post("bull", "A", DAYS[0], "up")
    bare.post("dividend", "B", DAYS[0], "up")
    assert update_outcomes(bare.wh, 3, DAYS[2]) == 0
    assert update_outcomes(bare.wh, 3, DAYS[3]) == 3
    assert bare.rows(OUTCOMES) == [
        ("bear", 0.1, -0.2),
        ("bull", 0.2, -0.1),
        ("dividend", 0.5, -0.01),
    ]


def test_an_outcome_changes_only_when_asked_for_or_with_the_window(bare):
    add_bars(bare, "A")
    bare.post("p", "A", DAYS[0], "up")
    update_outcomes(bare.wh, 3, LATER)
    bare.change("UPDATE prices SET high = 130 WHERE high = 120")
    bare.wh.publish()
    assert update_outcomes(bare.wh, 3, LATER) == 0
    assert not bare.wh.publish()
    update_outcomes(bare.wh, 3, LATER, since=DAYS[0])
    assert bare.rows(OUTCOMES) == [("p", 0.3, -0.1)]
    update_outcomes(bare.wh, 4, LATER)
    assert bare.rows(OUTCOMES) == [("p", 0.5, -0.5)]


def test_a_post_without_an_outcome_has_a_reason(bare):
    add_bars(bare, "FINE")
    add_bars(bare, "JUMP")
    add_bars(bare, "GONE", days=[0, 1])
    add_bars(bare, "DELISTED", days=[0, 1])
    add_bars(bare, "HALTED", days=[0, 1, 4])
    add_bars(bare, "IDLE", idle=[0])
    bare.change("INSERT INTO price_jumps VALUES ('JUMP', ?, 0.5, 'a test')", DAYS[2])
    bare.change("INSERT INTO internal.delistings VALUES ('DELISTED', ?)", DAYS[1])
    for ticker in ("JUMP", "GONE", "DELISTED", "HALTED", "IDLE", "UNKNOWN"):
        bare.post(ticker, ticker, DAYS[0], "up")
    bare.post("young", "FINE", DAYS[4], "up")
    bare.post("undecided", "FINE", DAYS[0], "hm", None)
    update_outcomes(bare.wh, 3, LATER)
    assert dict(bare.rows("SELECT post_id, status FROM post_status")) == {
        "DELISTED": "delisted before the window ends",
        "GONE": "prices end before the window does",
        "HALTED": "complete",
        "IDLE": "not traded on the entry day",
        "JUMP": "price jump inside the window",
        "UNKNOWN": "no prices for the ticker",
        "undecided": "no stance",
        "young": "pending",
    }
    assert bare.rows("SELECT mpp, ml, matured_on FROM post_outcomes") == [(0.2, -0.01, DAYS[4])]


def test_outcomes_agree_with_a_plain_loop(shared_ranked, market):
    prices = market.prices.set_index(["ticker", "day"]).sort_index()
    rows = shared_ranked.rows(
        "SELECT ticker, day, o.stance, mpp, ml FROM post_outcomes o "
        "JOIN posts USING (post_id, ticker)"
    )
    assert (
        len(rows)
        == shared_ranked.rows("SELECT count(*) FROM posts WHERE day <= ?", market.days[-21])[0][0]
    )
    for ticker, day, stance, mpp, ml in rows[::20]:
        bars = prices.loc[ticker].loc[day:].head(20)
        rise, fall = (
            extreme / bars.open.iloc[0] - 1 for extreme in (bars.high.max(), bars.low.min())
        )
        assert (mpp, ml) == pytest.approx(
            (rise, fall) if stance == "bullish" else (-fall, -rise), abs=1e-9
        )
