"""Alpaca over real HTTP."""

import json
import logging
import time
from datetime import date, timedelta

import pytest

from tests.ingest.samples import bars
from tests.ingest.services import KEY_ID, SECRET, Reply


@pytest.fixture
def alpaca(run, monkeypatch):
    monkeypatch.setenv("APCA_API_KEY_ID", KEY_ID)
    monkeypatch.setenv("APCA_API_SECRET_KEY", f"{SECRET}\n")
    return lambda *tickers, **changes: run(tickers or ["AAPL"], yahoo_news=False, **changes)


def article(number, at, edited=None, **fields):
    created, updated = (f"{moment:%Y-%m-%dT%H:%M:%SZ}" for moment in (at, edited or at))
    return {
        "id": number,
        "headline": f"Story {number}",
        "summary": "It&#39;s up",
        "url": None,
        "source": "wire",
        "symbols": ["AAPL"],
        "created_at": created,
        "updated_at": updated,
    } | fields


def test_bars_are_paged_on_both_bases(alpaca, services, query, days):
    services.bars["BRK.B"] = rows = bars(days, dividends=0.9)
    (problem,) = alpaca("BRK-B", "NOPE", alpaca_news_days=0).problems
    assert problem == "alpaca-prices, unknown for NOPE: Alpaca has no such symbol."
    stored = query("SELECT day, close, adj_close FROM prices WHERE ticker = 'BRK-B' ORDER BY day")
    assert stored == [(row[0], row[4], pytest.approx(row[5])) for row in rows]
    assert {request.query["feed"] for request in services.requests} == {"sip"}


def test_no_request_ends_within_the_last_quarter_hour(alpaca, services, days, now):
    services.bars["AAPL"] = bars(days)
    services.articles = [article(1, now - timedelta(days=2))]
    evening = now.replace(day=27, hour=20, minute=25)
    assert not alpaca(at=evening).problems
    assert max(r.query.get("end", "") for r in services.requests) < "2024-06-27T20:10"


def test_a_429_is_waited_out(alpaca, services, query, days):
    services.bars["AAPL"] = bars(days[-3:])
    reset = []

    def throttle_once(request):
        if not reset:
            reset.append(int(time.time()) + 1)
            return Reply("", 429, {"X-RateLimit-Reset": reset[0]})

    services.fault = throttle_once
    assert not alpaca(alpaca_news_days=0).problems
    assert services.requests[1].at >= reset[0]
    assert query("SELECT count(*) FROM prices") == [(3,)]


def test_requests_are_paced_across_threads(alpaca, services):
    started = time.time()
    alpaca("A", "B", "C", "D", alpaca_news_days=0, requests_per_minute=1_200)
    assert len(services.requests) == 8
    assert services.requests[-1].at - started >= 7 * 0.05


def test_a_backfill_of_news_resumes(alpaca, services, query, now):
    services.articles = [article(n, now - timedelta(days=10 * n + 1)) for n in range(12)]
    services.fault = lambda request: (
        Reply("", 500) if request.query.get("page_token") == "6" else None
    )
    assert alpaca(prices="off", since=date(2024, 1, 1)).problems
    assert query("SELECT count(*), min(summary) FROM news") == [(6, "It's up")]

    services.fault, services.requests = lambda request: None, []
    assert not alpaca(prices="off", since=date(2024, 1, 1)).problems
    assert services.requests[1].query["end"] == services.articles[5]["updated_at"]
    assert query("SELECT count(*) FROM news") == [(12,)]


def test_an_edit_or_a_later_tag_is_dated_when_it_was_made(alpaca, services, query, now):
    written, edited = now - timedelta(hours=1), now + timedelta(days=3)
    services.articles = [article(1, written), article(2, written)]
    alpaca("AAPL", "MSFT", prices="off")
    services.articles = [
        article(1, written, edited, headline="Story 1, corrected"),
        article(2, written, edited, symbols=["AAPL", "MSFT"]),
    ]
    alpaca("AAPL", "MSFT", prices="off", at=edited + timedelta(hours=1))
    assert query("SELECT ticker, title, published_at FROM news ORDER BY ALL") == [
        ("AAPL", "Story 1", written),
        ("AAPL", "Story 1, corrected", edited),
        ("AAPL", "Story 2", written),
        ("MSFT", "Story 2", edited),
    ]


@pytest.mark.parametrize(
    "body",
    ['{"news": [], "next_page_token": "again"}', '{"news": 7, "next_page_token": null}', "<html>"],
)
def test_replies_that_lie_are_failures(alpaca, services, query, body):
    services.pages["/v1beta1/news"] = Reply(body)
    alpaca(prices="off")
    assert query("SELECT state FROM source_status") == [("failed",)]


def test_a_renamed_date_field_is_quarantined(alpaca, services, query, now):
    story = article(1, now)
    story["modified"] = story.pop("updated_at")
    services.pages["/v1beta1/news"] = Reply(json.dumps({"news": [story], "next_page_token": None}))
    assert alpaca(prices="off").problems
    assert query("SELECT reason FROM quarantine") == [("no usable time",)]
    assert query("FROM news") == []


def test_keys_go_nowhere_but_to_alpaca(alpaca, services, warehouse, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("APCA_API_SECRET_KEY", f"wrong-{SECRET}")
    refused = alpaca(*(f"T{number}" for number in range(30)))
    assert "refuses the keys" in refused.problems[0]
    assert len(services.requests) <= 8

    services.fault = lambda request: Reply("", 302, {"Location": f"{services.url}/elsewhere"})
    redirected = alpaca()
    assert not services.asked("/elsewhere")
    warehouse.publish()
    files = [path.read_bytes() for path in warehouse.home.root.rglob("*") if path.is_file()]
    everything = b"".join([*files, f"{refused}{redirected}{caplog.text}".encode()])
    assert SECRET.encode() not in everything
    assert KEY_ID.encode() not in everything
