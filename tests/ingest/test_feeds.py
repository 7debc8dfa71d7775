"""RSS and Atom over real HTTP, and the inbox."""

import os
from datetime import timedelta

import pytest

from tasks.market import MarketSettings
from tasks.sources.pace import MAX_REPLY_BYTES
from tasks.sources.pull import poll
from tasks.sources.settings import InboxSettings, SourceSettings
from tests.ingest.samples import as_csv, bars
from tests.ingest.services import Reply, item, rss

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


@pytest.fixture
def news(run):
    return lambda *tickers, **changes: run(tickers or ["AAPL"], prices="off", **changes)


def test_yahoo_s_feed(news, services, query, now):
    services.items["AAPL"] = [item("Apple <AAPL.O> up", now - HOUR, body="<p>By 5%</p>")]
    services.items["NOPE"] = [item("Yahoo! Finance: RSS feed not found", now)]
    assert any("FNSPID" in note for note in news("AAPL", "NOPE", "QUIET").notes)
    assert query("SELECT ticker, published_at, title, summary, source FROM news") == [
        ("AAPL", now - HOUR, "Apple <AAPL.O> up", "By 5%", "yahoo-news")
    ]
    assert query("SELECT ticker, state FROM source_status ORDER BY 1") == [
        ("AAPL", "ok"),
        ("NOPE", "unknown"),
        ("QUIET", "empty"),
    ]
    assert "nothing new" in news().summary


def test_neither_an_edit_nor_a_late_item_is_backdated(news, services, query, now):
    services.items["AAPL"] = [item("Apple may miss", now - HOUR, "a")]
    news()
    services.items["AAPL"] = [
        item("Apple missed", now - HOUR, "a"),
        item("Tagged later", now - 5 * DAY),
        item("Simply new", now + HOUR),
    ]
    news(at=now + DAY)
    assert dict(query("SELECT title, published_at FROM news")) == {
        "Apple may miss": now - HOUR,
        "Apple missed": now + DAY,
        "Tagged later": now + DAY,
        "Simply new": now + HOUR,
    }


def test_items_with_no_usable_time_are_quarantined(news, services, query, now):
    unusable = [item("None", ""), item("Zoneless", "2024-06-27 10:00:00")]
    services.items["AAPL"] = [*unusable, item("One", now), item("Two", now)]
    news()
    assert query("SELECT title FROM news ORDER BY 1") == [("One",), ("Two",)]
    assert query("SELECT count(*) FROM quarantine WHERE reason LIKE 'no usable time%'") == [(2,)]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply("<html><body>Are you a robot?</body></html>"), "not a feed"),
        (Reply(rss([item("Cut", "")])[:-30]), "cut short"),
        (Reply(rss([]), 500), "HTTP 500"),
        (Reply(rss([]), 429, {"Retry-After": 3600}), "throttled"),
        (Reply(rss([]), delay=3), "no whole reply"),
        (Reply(rss([]), drip=0.1), "no whole reply"),
        (Reply(b" " * (MAX_REPLY_BYTES + 1)), "larger than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_is_named_and_leaves_the_watermark(news, services, query, now, reply, cause):
    news()
    services.fault = lambda request: reply
    slow = reply.delay or reply.drip
    (problem,) = news(
        at=now + HOUR, attempts=1 if slow else 2, timeout_seconds=0.3 if slow else 20
    ).problems
    assert cause in problem
    assert query("SELECT state, watermark FROM source_status") == [("failed", now)]


def test_unusual_silence_is_an_alert(news, services, now):
    services.items["BUSY"] = [item(f"Story {n}", now - n * HOUR) for n in range(20)]
    services.items["CALM"] = [item(f"Story {n}", now - 7 * n * DAY) for n in range(20)]
    tickers = ("BUSY", "CALM", "NEVER")
    assert not news(*tickers).problems
    assert not news(*tickers, at=now + 3 * DAY).problems
    events = news(*tickers, at=now + 6 * DAY).events
    assert [(event.name, event.payload["tickers"]) for event in events] == [
        ("newstape.source.silent", ["BUSY"]),
        ("newstape.source.silent", ["NEVER"]),
    ]
    later = news(*tickers, at=now + 7 * DAY)
    assert (len(later.problems), later.events) == (2, [])


def test_posts_from_an_atom_feed_with_a_token(news, services, query, now, monkeypatch):
    monkeypatch.setenv("FEED_TOKEN", "t0ken")
    entries = "".join(
        f"<entry><id>{text}</id><title>{text[:8]}…</title><author><name>ann</name></author>"
        f"<updated>{now:%FT%TZ}</updated><content>{text}</content></entry>"
        for text in ("Long $AAPL and $brk.B at $200", "Lunch was good")
    )
    services.pages["/atom"] = Reply(f'<feed xmlns="http://www.w3.org/2005/Atom">{entries}</feed>')
    feeds = [f"{services.url}/atom?key=${{FEED_TOKEN}}", f"{services.url}/gone?key=${{FEED_TOKEN}}"]
    outcome = news(yahoo_news=False, post_feeds=feeds)
    assert query("SELECT ticker, author, text FROM posts ORDER BY 1") == [
        (ticker, "ann", "Long $AAPL and $brk.B at $200") for ticker in ("AAPL", "BRK-B")
    ]
    assert services.asked("/atom")[0].query == {"key": "t0ken"}
    assert "HTTP 404" in outcome.problems[0]
    assert "t0ken" not in str(outcome)


def test_a_poll_needs_no_lock_and_the_next_run_loads_it(news, services, query, warehouse, now):
    services.items["AAPL"] = [item("Soon gone", now)]
    warehouse.publish()
    with warehouse.write("something long"):
        poll(
            warehouse, SourceSettings(yahoo_url=services.url), MarketSettings(tickers=["AAPL"]), now
        )
    services.items["AAPL"] = []
    news()
    assert query("SELECT title FROM news") == [("Soon gone",)]


def test_the_inbox_takes_each_file_once(run, write, query, days, services):
    prices = write("warehouse/inbox/AAPL.csv", as_csv(bars(days[:3])))
    write("warehouse/inbox/headlines.csv", "ticker,date,headline\nAAPL,2024-01-12,Up\n")
    write("warehouse/inbox/posts/today.csv", "date,text\n2024-01-12 10:00,$AAPL up\n")
    write("warehouse/inbox/MSFT.csv.part", "Date,Op")
    (problem,) = run(enabled=False).problems
    assert "--timezone" in problem
    assert query("SELECT ticker, state FROM source_status") == [("inbox/posts/today.csv", "failed")]

    settled = {"enabled": False, "inbox": InboxSettings(timezone="UTC")}
    assert not run(**settled).problems
    os.utime(prices, (0, 0))
    assert run(**settled).summary == "live sources are off | nothing new"
    prices.write_text(as_csv(bars(days[:4])))
    assert "1 loaded, 3 repeats" in run(**settled).summary
    assert query("SELECT kind, sum(loaded) FROM batches GROUP BY 1 ORDER BY 1") == [
        ("news", 1),
        ("posts", 1),
        ("prices", 4),
    ]
    assert (query("FROM source_status"), services.requests) == ([], [])
