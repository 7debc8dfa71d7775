"""Files as sites and libraries wrote them, and replies as services sent them."""

from datetime import UTC, date, datetime

import pytest

from tasks.loading.importing import import_files
from tasks.market import MarketSettings
from tests.ingest.services import KEY_ID, SECRET, Reply
from warehouse.home import Home
from warehouse.store import Warehouse

NOW = datetime(2025, 7, 1, 12, tzinfo=UTC)
# The file's rows, then one bar: day, open, close, adj_close and volume.
PRICES = {
    "alphavantage_daily_adjusted_AAPL": (
        1199,
        "2020-08-28",
        126.0125,
        124.8075,
        124.8075,
        187629916,
    ),
    "fnspid_GOOG_spliced": (85, "2020-05-01", 1328.5, 1320.61, 1320.61, 2072500),
    "investing_AAPL": (756, "2020-01-02", 74.06, 75.09, 75.09, 135650000),
    "nasdaq_AAPL_2020": (1499, "2020-02-27", 281.1, 273.52, 273.52, 80151380),
    "stooq_aapl_us_d": (1000, "2024-03-01", 179.55, 179.66, 179.66, 73563082),
    "tiingo_GOOGL": (2, "2015-01-05", 527.15, 519.46, 519.46, 2059119),
    "yahoo_AAPL": (1008, "2018-01-04", 43.135, 43.2575, 41.37227, 89738400),
    "yfinance_history_4063T_bad_split": (22, "2023-03-29", 4146, 4206, 4151, 6514500),
    "yfinance_history_AETL_100x": (23, "2022-05-18", 14.55, 14.55, 14.55, 532454),
    "yfinance_history_CALM": (662, "2022-01-03", 37.03, 37.7, 32.63074, 707800),
    "yfinance_multiindex_EURUSD": (297, "2020-12-18", 1.226196, 1.226272, 1.226272, 0),
}


def test_price_exports(real_data, load, write, query, tmp_path):
    # Several are of one ticker on different bases, so each gets a ticker of its own.
    for letter, name in zip("ABCDEFGHIJK", PRICES, strict=True):
        write(f"in/{letter}.csv", (real_data / "exports" / f"{name}.csv").read_bytes())
    assert not load("prices", tmp_path / "in", at=NOW).problems
    reads = query("SELECT origin, read FROM batches ORDER BY origin")
    for (origin, read), (rows, day, *values) in zip(reads, PRICES.values(), strict=True):
        bar = "SELECT open, close, adj_close, volume FROM prices WHERE source = ? AND day = ?"
        assert (read, query(bar, origin, day)) == (rows, [pytest.approx(values, rel=1e-6)])
    assert query("SELECT ticker, day::VARCHAR FROM price_jumps ORDER BY ALL") == [
        ("B", "2020-07-06"),
        ("H", "2023-03-29"),
        ("I", "2022-05-09"),
        ("I", "2022-05-20"),
    ]
    causes = query("SELECT DISTINCT split_part(reason, ':', 1) FROM quarantine")
    assert causes == [("not a trading day of the exchange",)]


def test_news_exports(real_data, warehouse, query):
    names = (
        "benzinga_raw_analyst_ratings_head",
        "fnspid_articles_AAPL",
        "nasdaq_scraped_headlines_AAPL",
    )
    paths = [real_data / "exports" / f"{name}.csv" for name in names]
    import_files(warehouse, "news", paths, MarketSettings(), NOW, max_bad=1)
    assert query("SELECT read, quarantined FROM batches ORDER BY origin") == [
        (100, 0),
        (20, 1),
        (199, 183),
    ]
    for title, ticker, at in [
        ("71 Biggest Movers From Friday", "A", datetime(2020, 5, 26, 8, 30, 7, tzinfo=UTC)),
        (
            "For Immediate Release Chicago, IL – January 25",
            "AAPL",
            datetime(2024, 1, 25, 8, 33, tzinfo=UTC),
        ),
        (
            "Zacks Earnings Trends Highlights: Amazon",
            "AAPL",
            datetime(2024, 1, 26, 4, 59, 59, tzinfo=UTC),
        ),
    ]:
        assert (ticker, at) in query(
            "SELECT ticker, published_at FROM news WHERE title ^@ ?", title
        )


def test_recorded_replies(real_data, run, services, query, monkeypatch):
    def reply(name):
        return Reply((real_data / "replies" / name).read_bytes())

    services.pages["/v8/finance/chart/AAPL"] = reply("yahoo_chart_AAPL_split_dividend.json")
    services.pages["/rss/2.0/headline"] = reply("yahoo_finance_rss_MSFT.xml")
    run(at=datetime(2020, 11, 7, tzinfo=UTC))
    assert query("SELECT count(*), min(day), max(day) FROM prices") == [
        (49, date(2020, 8, 31), date(2020, 11, 6))
    ]
    assert query("SELECT title, day FROM news") == [("Is NVIDIA a Buy?", date(2020, 8, 3))]

    monkeypatch.setenv("APCA_API_KEY_ID", KEY_ID)
    monkeypatch.setenv("APCA_API_SECRET_KEY", SECRET)
    services.pages["/v1beta1/news"] = reply("alpaca_news.json")
    run(at=NOW, prices="off", yahoo_news=False)
    assert query(
        "SELECT summary[:17] FROM news WHERE source = 'benzinga' ORDER BY published_at"
    ) == [
        ("Mark Zuckerberg's",),
        ("On Monday, Cathie",),
    ]


def test_the_chinese_market(real_data, tmp_path):
    wh, market = Warehouse(Home(tmp_path / "cn")), MarketSettings(exchange="XSHG")
    prices = import_files(wh, "prices", [real_data / "cn" / "prices"], market, NOW)
    assert prices.summary.endswith("21,957 loaded, 0 repeats, 13 quarantined")
    news = import_files(wh, "news", [real_data / "cn" / "news.parquet"], market, NOW)
    assert news.summary == "121,162 rows of news read: 120,753 loaded, 409 repeats, 0 quarantined"
    with wh.read() as db:
        # News of the day before the National Day holidays is first usable after them.
        days = db.execute(
            "SELECT DISTINCT day FROM news WHERE published_at = '2020-09-30 23:59:59+08'"
        )
        assert days.fetchall() == [(date(2020, 10, 9),)]
