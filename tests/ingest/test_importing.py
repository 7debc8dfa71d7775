"""Imports end to end: counts, repeats, the quarantine, and the user's own expectations."""

import json
import shutil
import zipfile
from datetime import UTC, date, datetime, timedelta

import pytest

from models.errors import UserError
from tasks.files import options
from tasks.market import MarketSettings, Rename
from tests.ingest.samples import HEADER, as_csv, bars

NEWS = "ticker,published_at,title,summary\n"


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


@pytest.mark.parametrize("chunk_bytes", [options.CHUNK_BYTES, 40])
def test_every_row_is_loaded_repeated_or_quarantined(load, query, monkeypatch, chunk_bytes):
    monkeypatch.setattr(options, "CHUNK_BYTES", chunk_bytes)
    outcome = load(
        "news",
        NEWS + "AAPL,2024-01-12T18:00Z,Apple’s  rise,\n"
        "aapl,2024-01-12T16:00Z,APPLE&#39;S RISE,\n"
        "MSFT,2024-01-12T16:00Z,APPLE'S RISE,\n"
        "AAPL,2024-01-16T16:00Z,APPLE'S RISE,<p>Again</p>\n"
        "AAPL,14 HOURS AGO,Stale,\n"
        "AAPL,2031-01-01T00:10Z,Early,\n"
        ",2024-01-12T16:00Z,Whose,\n",
    )
    assert outcome.summary == "7 rows of news read: 3 loaded, 1 repeats, 3 quarantined"
    assert query("SELECT ticker, published_at, day, summary FROM news ORDER BY ALL") == [
        ("AAPL", utc(2024, 1, 12, 16), date(2024, 1, 16), None),
        ("AAPL", utc(2024, 1, 16, 16), date(2024, 1, 17), "Again"),
        ("MSFT", utc(2024, 1, 12, 16), date(2024, 1, 16), None),
    ]
    assert query("SELECT count(DISTINCT text_id) FROM news") == [(2,)]
    assert query("SELECT row_number, reason, raw->>'title' FROM quarantine ORDER BY 1") == [
        (6, "no usable time: 14 HOURS AGO", "Stale"),
        (7, "published in the future: 2031-01-01T00:10Z", "Early"),
        (8, "no usable ticker", "Whose"),
    ]
    assert query("SELECT read, loaded, repeats, quarantined FROM batches") == [(7, 3, 1, 3)]
    assert query("SELECT examined, unexpected FROM checks WHERE failure = 'no usable time'") == [
        (7, 1)
    ]


def test_the_calendar_gives_each_text_its_day(load, query):
    days = {
        "2023-11-22T09:00:00-05:00": date(2023, 11, 22),  # at the cutoff
        "2023-11-22T09:00:01-05:00": date(2023, 11, 24),  # then a holiday
        "2023-11-24T14:30:00-05:00": date(2023, 11, 27),  # after a half day's close
        "2023-11-27": date(2023, 11, 28),
    }
    load("news", NEWS + "".join(f"AAPL,{at},Story {at},\n" for at in days))
    assert [day for (day,) in query("SELECT day FROM news ORDER BY published_at")] == [
        *days.values()
    ]


def test_importing_again_writes_nothing(load, warehouse, days, now):
    files = {
        "prices": as_csv(bars(days[:5])) + "soon,1,1,1,1,1,1\n",
        "news": NEWS + "AAPL,2024-01-12T18:00Z,Up,\n",
        "posts": "date,text\n2024-01-12,$AAPL up\n",
    }
    for kind, text in files.items():
        load(kind, text)
    warehouse.publish()
    for kind, text in files.items():
        assert " 0 loaded" in load(kind, text, at=now + timedelta(hours=1)).summary
    assert not warehouse.publish()


def test_an_earlier_copy_takes_the_place_of_the_stored_one(load, query, now):
    load("news", NEWS + "AAPL,2024-01-12T18:00Z,Up,\n")
    outcome = load("news", NEWS + "AAPL,2024-01-12T16:00Z,Up,\n", at=now + timedelta(days=1))
    assert "0 loaded, 1 repeats" in outcome.summary
    assert query("SELECT published_at, first_seen_at FROM news") == [(utc(2024, 1, 12, 16), now)]


def test_bars_that_make_no_sense(load, query, days):
    bad = {
        "2024-06-03,10,9,8,9,9,5": "high is below the open, the close or the low",
        "2024-06-04,10,11,10.5,11,11,5": "low is above the open or the close",
        "2024-06-05,0,1,0,1,1,5": "a price is zero or negative",
        "2024-06-06,null,null,null,null,null,null": "open is missing or not a number: null",
        "2024-06-07,1,1,1,1,1,lots": "volume is not a number: lots",
        "2024-06-08,1,1,1,1,1,5": "not a trading day of the exchange: 2024-06-08",
        "2024-06-10,1,100,1,100,100,5": "the bar mixes units, such as pence and pounds",
        "2024-06-28,1,1,1,1,1,5": "the day is in the future or not finished: 2024-06-28",
    }
    load("prices", as_csv(bars(days[:10])) + "\n".join(bad))
    assert [r for (r,) in query("SELECT reason FROM quarantine ORDER BY row_number")] == [
        *bad.values()
    ]
    assert query("SELECT count(*) FROM prices") == [(10,)]


@pytest.mark.parametrize("layout", ["hourly", "weekly"])
def test_bars_that_are_not_daily_load_nothing(load, query, days, layout):
    hours = [f"{day} {hour}:00:00" for day in days[:3] for hour in range(10, 16)]
    outcome = load("prices", as_csv(bars(hours if layout == "hourly" else days[::5])))
    assert outcome.problems
    assert query("SELECT count(*) FROM prices") == [(0,)]


def test_a_mostly_bad_file_loads_nothing_and_the_others_load(load, write, query, tmp_path):
    bad = write("in/AAPL.csv", "date,title\n2024-01-12,Sound\n1 DAY AGO,One\n2 DAYS AGO,Two\n")
    write("in/MSFT.csv", "date,title\n2024-01-12,Fine\n")
    write("in/NVDA.csv", "date,title\n2024-01-12 10:00,No zone\n")
    write("in/notes.docx", "")
    outcome = load("news", tmp_path / "in")
    assert outcome.summary == "4 rows of news read: 1 loaded, 0 repeats, 3 quarantined"
    assert "most of its rows are bad" in outcome.problems[0]
    assert "--timezone" in outcome.problems[1]
    assert query("SELECT title FROM news") == [("Fine",)]
    assert query("SELECT raw->>'title' FROM quarantine WHERE reason LIKE 'held%'") == [("Sound",)]
    assert "1 loaded" in load("news", bad, max_bad=1).summary


def test_a_zip_in_a_folder_with_an_odd_name(load, query, tmp_path, days):
    folder = tmp_path / "it's [a] {folder}*"
    folder.mkdir()
    with zipfile.ZipFile(folder / "all.zip", "w") as archive:
        for name in ("NA.csv", "x/T.csv", "0700.HK.csv", "__MACOSX/._T.csv", "README.md"):
            archive.writestr(name, as_csv(bars(days[:2])))
    assert not load("prices", folder).problems
    assert query("SELECT DISTINCT ticker FROM prices ORDER BY 1") == [("0700.HK",), ("NA",), ("T",)]


def test_posts(load, query):
    load(
        "posts",
        "id,date,author,stance,text\n1,2024-01-12,ann,Bullish,$AAPL and $MSFT\n"
        "2,2024-01-12,bob,,$AAPL and $MSFT\n3,2024-01-12,ann,bull,$aapl and $msft\n"
        "4,2024-01-12,ann,maybe,$AAPL hm\n5,2024-01-12,ann,,No tag\n",
        "posts.csv",
    )
    load("posts", "id,date,ticker,text\n1,2024-01-16,AAPL,Another file's first\n", "more.csv")
    *first, (other_id, *_) = query("SELECT post_id, ticker, stance FROM posts ORDER BY day, 1, 2")
    assert first == [
        ("1", "AAPL", "bullish"),
        ("1", "MSFT", "bullish"),
        ("2", "AAPL", None),
        ("2", "MSFT", None),
    ]
    assert other_id.startswith("1-")
    assert query("SELECT reason FROM quarantine ORDER BY row_number") == [
        ("stance is neither bullish, bearish nor empty: maybe",),
        ("no usable ticker or cashtag",),
    ]


def test_a_renamed_company_keeps_its_history_and_a_reused_symbol_is_another(load, query, days):
    load("prices", as_csv(bars(days[:5])), "FB.csv")
    market = MarketSettings(renames=[Rename(old="FB", new="META", day=days[8])])
    load("prices", as_csv(bars(days[:10])), "META.csv", market)
    stories = f"FB,{days[2]},Old name,\nMETA,{days[2]},Old name,\nFB,{days[50]},A new fund,\n"
    load("news", NEWS + stories, market=market)
    assert query("SELECT ticker, count(*) FROM prices GROUP BY 1") == [("META", 10)]
    assert query("SELECT ticker, title FROM news ORDER BY day") == [
        ("META", "Old name"),
        ("FB", "A new fund"),
    ]


def expect(warehouse, kind, *expectations):
    path = warehouse.home.root / "expectations" / f"{kind}.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"expectations": expectations}))


def test_the_user_s_expectations_quarantine_or_warn(load, query, warehouse):
    expect(
        warehouse,
        "news",
        {
            "type": "expect_column_values_to_not_match_regex",
            "kwargs": {"column": "title", "regex": "^Sponsored"},
            "description": "an advertisement",
        },
        {
            "type": "expect_column_values_to_not_be_null",
            "kwargs": {"column": "summary"},
            "severity": "warning",
        },
    )
    outcome = load("news", "date,title\n2024-01-12,Sponsored: buy\n2024-01-12,Real\n")
    assert query("SELECT title FROM news") == [("Real",)]
    assert query("SELECT reason FROM quarantine") == [("an advertisement: Sponsored: buy",)]
    assert (
        "Warning for 2 rows: fails expect_column_values_to_not_be_null on summary" in outcome.notes
    )


@pytest.mark.parametrize(
    "expectation",
    [
        {"type": "expect_miracles"},
        {"type": "expect_column_values_to_not_be_null", "kwargs": {"column": "headline"}},
        {"type": "expect_column_values_to_be_in_set", "kwargs": {"column": "title"}},
        "text",
    ],
)
def test_a_broken_expectation_stops_the_import(load, query, warehouse, expectation):
    expect(warehouse, "news", expectation)
    with pytest.raises(UserError, match=r"expectations/news\.json"):
        load("news", "date,title\n2024-01-12,Real\n")
    assert query("SELECT count(*) FROM news") == [(0,)]


def test_data_docs_show_text_as_text_and_fetch_nothing(load, warehouse):
    from playwright.sync_api import sync_playwright

    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    markup = "<img src=x onerror=document.title=1><b>$x</b>"
    rule = {"type": "expect_column_values_to_be_null", "kwargs": {"column": "url"}}
    expect(warehouse, "news", rule | {"description": f"<i>mine</i> {markup}"})
    load("news", f"date,title\n{markup},One\n2024-01-12,Two\n", "<u> AAPL.csv")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, fetched = browser.new_page(), []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto((warehouse.home.reports / "quality" / "index.html").as_uri())
        page.click("text=news >> nth=-1")
        text = page.inner_text("body")
        assert text.count(markup) == 2
        assert "<i>mine</i>" in text
        assert "<u> AAPL.csv" in text
        assert page.locator("img, script, b, u").count() == 0
        assert all(url.startswith("file:") for url in fetched)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"timezone": "Mars/Olympus"}, "no time zone"),
        ({"encoding": "klingon"}, "no encoding"),
        ({"ticker": "A B C"}, "not a ticker"),
        ({"columns": {"price": "Close"}}, "no field 'price'"),
        ({"columns": {"close": "Last"}}, "its columns are: Date, Open"),
    ],
)
def test_wrong_options(load, wrong, message):
    with pytest.raises(UserError, match=message):
        load("prices", HEADER, **wrong)


def test_the_command(newstape, write):
    newstape("init", "--no-sources")
    path = write("news.csv", "When,Headline\n01/02/2024 10:00,Up\n")
    arguments = ("import", "news", path, "--ticker", "brk.b", "--column", "published_at=When")
    refused = newstape(*arguments, check=False)
    assert refused.returncode == 1
    assert "--date-order" in refused.stderr
    newstape(*arguments, "--date-order", "dmy", "--timezone", "Europe/London")
    rows = newstape("sql", "SELECT ticker, day FROM news", "--csv").stdout.split()
    assert rows == ["ticker,day", "BRK-B,2024-02-01"]
