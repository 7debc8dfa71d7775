"""Splits, dividends and splices."""

import pytest

from tests.ingest.samples import as_csv, bars

CLOSES = "SELECT close, adj_close FROM prices ORDER BY day"


def closes(rows):
    return [pytest.approx(row[4:6]) for row in rows]


def test_a_restated_history_replaces_the_old(load, query, days, now):
    load("prices", as_csv(bars(days[:20])))
    split = bars(days[:25], price=25, dividends=0.99)
    outcome = load("prices", as_csv(split[:7] + split[8:]), at=now.replace(year=2025))
    assert "Replaced the price history of AAPL." in outcome.notes
    # The day that the new file lacks is on the new basis too.
    assert query(CLOSES) == closes(split)
    assert query("SELECT count(*) FROM prices WHERE first_seen_at = ?", now) == [(20,)]
    assert query("FROM price_jumps") == []


@pytest.mark.parametrize("basis", [{"price": 25}, {"dividends": 0.99}])
def test_another_basis_that_does_not_cover_is_never_spliced(load, query, days, basis):
    stored, other = bars(days[:20]), bars(days[:25], **basis)[15:]
    load("prices", as_csv(stored))
    outcome = load("prices", as_csv(other))
    assert outcome.summary.endswith("0 loaded, 0 repeats, 10 quarantined")
    assert "--replace" in outcome.problems[0]
    assert query(CLOSES) == closes(stored)
    load("prices", as_csv(other), replace=True)
    assert query(CLOSES) == closes(other)


def test_files_of_one_import_are_not_spliced_either(load, write, query, days, tmp_path):
    write("in/AAPL_1.csv", as_csv(bars(days[:20])))
    write("in/AAPL_2.csv", as_csv(bars(days[:30])[15:]))
    write("in/AAPL_3.csv", as_csv(bars(days[:40], price=25)[25:]))
    assert load("prices", tmp_path / "in").summary.endswith("30 loaded, 5 repeats, 15 quarantined")
    assert query(CLOSES) == closes(bars(days[:30]))


def test_a_correction_is_taken_and_nothing_is_lost_to_a_poorer_file(load, query, days):
    rows = bars(days[:12], dividends=0.9)
    load("prices", as_csv(rows[:10]))
    poorer = [[*row[:5], ""] for row in rows]
    poorer[9][4] *= 1.005
    text = "Date,Open,High,Low,Close,Volume\n" + "\n".join(",".join(map(str, r)) for r in poorer)
    assert "3 loaded, 9 repeats" in load("prices", text).summary
    assert query(CLOSES) == [pytest.approx((row[4], row[4] * 0.9)) for row in poorer]
    assert query("SELECT count(volume) FROM prices") == [(10,)]


def test_prices_as_traded_are_adjusted_by_their_split_coefficient(load, query):
    load(
        "prices",
        "timestamp,open,high,low,close,adjusted_close,volume,split_coefficient\n"
        "2020-08-31,101,102,100,101,100,400,4\n2020-08-28,400,404,396,400,99,100,1\n",
    )
    assert query("SELECT open, close, adj_close, volume FROM prices ORDER BY day") == [
        (100, 100, 99, 400),
        (101, 101, 100, 400),
    ]


def test_jumps_are_told_from_crashes_without_later_bars(load, write, query, days, tmp_path):
    # The price and volume after the move, and whether it is an error.
    moves = {
        "HALF": (50, 2_000, True),
        "FIFTH": (20.3, 5_000, True),
        "BACK": (1_000, 100, True),
        "PENCE": (1, 900_000, True),
        "CRASH": (50, 30_000, False),
        "FRAUD": (10, 100_000, False),
        "BID": (150, 20_000, False),
        "SLIP": (80, 1_000, False),
    }
    flagged = sorted((ticker, days[20]) for ticker, move in moves.items() if move[2])
    for length in (21, 40):
        for ticker, (price, volume, _) in moves.items():
            rows = bars(days[:20]) + bars(days[20:length], price, volume=volume)
            write(f"in/{ticker}.csv", as_csv(rows))
        load("prices", tmp_path / "in")
        assert query("SELECT ticker, day FROM bars WHERE jump ORDER BY 1") == flagged
    load("prices", as_csv(bars(days[:40], 50)), "HALF.csv")
    assert query("FROM price_jumps WHERE ticker = 'HALF'") == []
