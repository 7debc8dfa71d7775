"""Yahoo's prices over real HTTP, through yfinance's own parser."""

import gzip
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tasks.sources.pace import MAX_REPLY_BYTES
from tests.ingest.samples import bars
from tests.ingest.services import Reply
from warehouse.home import Home
from warehouse.store import Warehouse

CLOSES = "SELECT close, adj_close FROM prices WHERE ticker = 'AAPL' ORDER BY day"
STATES = "SELECT ticker, state FROM source_status ORDER BY 1"


@pytest.fixture
def prices(run):
    return lambda *tickers, **changes: run(tickers or ["AAPL"], yahoo_news=False, **changes)


def closes(rows):
    return [pytest.approx(row[4:6]) for row in rows]


def histories(services):
    return [request for request in services.asked("/chart/") if "period1" in request.query]


def test_a_first_pull_then_only_what_is_new(prices, services, query, days, now, warehouse):
    rows = bars(days, dividends=0.97)
    services.bars["AAPL"] = rows[:-1]
    assert not prices(at=now - timedelta(days=1)).problems
    services.bars["AAPL"] = rows
    assert "1 loaded, 10 repeats" in prices().summary
    assert query(CLOSES) == closes(rows)
    warehouse.publish()
    assert "nothing new" in prices().summary
    assert len(histories(services)) == 2
    assert not warehouse.publish()


@pytest.mark.parametrize("event", [{"price": 25}, {"dividends": 0.995}])
def test_after_a_split_or_dividend_the_history_is_replaced(
    prices, services, query, days, now, event
):
    services.bars["AAPL"] = bars(days[:-1])
    prices(at=now - timedelta(days=1))
    services.bars["AAPL"] = bars(days, **event)
    assert "Replaced the price history of AAPL." in prices().notes
    assert query(CLOSES) == closes(bars(days, **event))
    assert query("FROM price_jumps") == []


def test_a_split_that_was_not_applied_is_reported(prices, services, query, days):
    services.bars["AAPL"] = bars(days[:50]) + bars(days[50:], 21, volume=5_000)
    assert any("spliced" in note for note in prices().notes)
    assert query("SELECT day FROM bars WHERE jump") == [(days[50],)]


def test_only_finished_days_are_stored_once_each(prices, services, query, days):
    rows = bars(days)
    running, empty = (date(2024, 6, 28), 9, 9, 9, 9, 9, 5), (date(2024, 7, 1), *[None] * 6)
    services.bars["AAPL"] = [*rows, rows[-1], running, empty]
    assert not prices(at=datetime(2024, 6, 28, 17, tzinfo=UTC)).problems
    assert query(CLOSES) == closes(rows)


def test_nulls_never_replace_a_bar(prices, services, query, days, now):
    rows = bars(days)
    services.bars["AAPL"] = rows[:-1]
    prices(at=now - timedelta(days=1))
    services.bars["AAPL"] = [*rows[:-2], (days[-2], *[None] * 5, 700), rows[-1]]
    prices()
    assert query(CLOSES) == closes(rows)


@pytest.mark.parametrize(
    ("exchange", "zone"), [("XPAR", "Europe/Paris"), ("XASX", "Australia/Sydney")]
)
def test_bars_are_dated_in_the_exchange_s_zone(prices, services, tmp_path, exchange, zone):
    wh = Warehouse(Home(tmp_path / "abroad"))
    days = [date(2024, 1, 15), date(2024, 1, 16)]
    services.bars[exchange], services.zones[exchange] = bars(days), ZoneInfo(zone)
    prices(exchange, wh=wh, exchange=exchange, at=datetime(2024, 1, 16, 20, tzinfo=UTC))
    with wh.read() as db:
        assert [
            day for (day,) in db.execute("SELECT day FROM prices ORDER BY 1").fetchall()
        ] == days


@pytest.mark.parametrize(
    ("reply", "tries"),
    [
        (Reply("Too Many Requests", 429), 2),
        (Reply("<html>Will be right back</html>"), 2),
        (Reply('{"chart": {"resu'), 2),
        (Reply("", 503), 2),
        (Reply(delay=3), 2),
        (Reply("<html>Blocked</html>", 403), 1),
        (Reply("<html>No such page</html>", 404), 1),
        (Reply('{"finance": {"error": {"code": "Unauthorized"}}}', 401), 2),
        (
            Reply(
                gzip.compress(b" " * (MAX_REPLY_BYTES + 1), 1), headers={"Content-Encoding": "gzip"}
            ),
            1,
        ),
    ],
    ids=["throttled", "down", "cut", "503", "hung", "blocked", "404", "no crumb", "huge"],
)
def test_failed_empty_and_unknown_are_three_results(prices, services, query, reply, tries):
    services.bars |= {"AAPL": [], "QUIET": []}
    services.fault = lambda r: reply if r.symbol == "AAPL" and "period1" in r.query else None
    outcome = prices("AAPL", "QUIET", "NOPE", timeout_seconds=0.5 if reply.delay else 20)
    assert query(STATES) == [("AAPL", "failed"), ("NOPE", "unknown"), ("QUIET", "empty")]
    assert query("SELECT max(watermark) FROM source_status") == [(None,)]
    assert len(outcome.problems) == 3
    assert sum(request.symbol == "AAPL" for request in histories(services)) == tries


def test_a_pull_that_is_throttled_keeps_what_came_and_resumes(prices, services, query, days):
    tickers = [f"T{number}" for number in range(24)]
    services.bars |= dict.fromkeys(tickers, bars(days[-3:]))
    services.fault = lambda request: Reply("", 429) if len(histories(services)) > 5 else None
    (problem,) = prices(*tickers).problems
    assert "throttled" in problem
    assert query("SELECT count(DISTINCT ticker) FROM prices") == [(5,)]
    assert len({request.symbol for request in services.asked("/chart/")}) < 20

    services.fault, services.requests = lambda request: None, []
    assert not prices(*tickers).problems
    assert len(histories(services)) == 19
    assert query("SELECT count(DISTINCT ticker) FROM prices") == [(24,)]


def test_a_backfill_reaches_further_once(prices, services, query, days):
    services.bars["AAPL"] = bars([date(2010, 3, 1), *days])
    prices()
    for _ in range(2):
        prices(since=date(2010, 1, 1))
    assert query("SELECT min(day) FROM prices") == [(date(2010, 3, 1),)]
    assert len(histories(services)) == 2
