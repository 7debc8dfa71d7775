"""Times, tickers and text."""

from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import UserError
from tasks.files.stamp_formats import parse_stamp
from tasks.files.text import strip_html
from tasks.files.tickers import cashtags, normalise_ticker, split_tickers, ticker_in_name


@pytest.fixture
def times(read, write):
    def times(*stamps, **options):
        text = "date,title\n" + "".join(f'"{stamp}",Up\n' for stamp in stamps)
        rows = read(write("AAPL.csv", text), "news", **options)
        return [row["published_at"] and f"{row['published_at']:%F %T}" for row in rows]

    return times


@pytest.mark.parametrize(
    "stamp",
    [
        "2024-01-25T20:33:00Z",
        "2024-01-25 20:33:00 UTC",
        "2024-01-25 15:33:00-05:00",
        "2024-01-25 20:33:00+00",
        "Thu, 25 Jan 2024 20:33:00 +0000",
        "Thu Jan 25 20:33:00 +0000 2024",
        "January 25, 2024 — 03:33 pm EST",
        "Jan. 25th, 2024 at 3:33 p.m. ET",
        "1/25/24 8:33 PM GMT",
        "2024年1月26日 04:33 GMT+8",
        "20240125T203300Z",
        "1706214780",
        "1706214780000",
    ],
)
def test_spellings_of_one_instant(times, stamp):
    assert times(stamp) == ["2024-01-25 20:33:00"]


@pytest.mark.parametrize(
    "stamp", ["14 HOURS AGO", "yesterday", "Jan 25", "2024-02-30", "15:33", "2", "1.7E+09", ""]
)
def test_what_is_no_time_is_never_filled_in(times, stamp):
    assert times(stamp) == [None]


def test_a_date_alone_is_the_end_of_the_local_day(times):
    assert times("2024-01-25", "JUL 3, 2023") == ["2024-01-26 04:59:59", "2023-07-04 03:59:59"]
    assert times("2024-01-25", zone="Asia/Shanghai") == ["2024-01-25 15:59:59"]


def test_midnight_is_a_date_only_where_many_rows_have_it(times):
    midnight, noon = "2024-01-25 00:00:00 UTC", "2024-01-25 12:00:00 UTC"
    assert times(midnight, midnight, noon)[1:] == ["2024-01-26 04:59:59", "2024-01-25 12:00:00"]
    assert times(midnight, *[noon] * 9)[0] == "2024-01-25 00:00:00"
    assert times(midnight, exact_times=True) == ["2024-01-25 00:00:00"]


@pytest.mark.parametrize("stamp", ["2024-01-25 15:33", "2024-01-25 15:33 CST"])
def test_a_time_with_no_zone_is_refused_until_one_is_given(times, stamp):
    with pytest.raises(UserError, match="--timezone"):
        times(stamp)
    assert times(stamp, timezone="America/New_York") == ["2024-01-25 20:33:00"]


def test_an_hour_that_comes_twice_is_the_later(times):
    assert times("2023-11-05 01:30", timezone="America/New_York") == ["2023-11-05 06:30:00"]


def test_day_and_month_are_told_apart_by_the_file_or_the_option(times):
    utc = {"timezone": "UTC"}
    assert times("01/02/2024", "13/02/2024", **utc)[0].startswith("2024-02-01")
    assert times("01/02/2024", "02/13/2024", **utc)[0].startswith("2024-01-02")
    assert times("01/02/24", date_order="dmy", **utc)[0].startswith("2024-02-01")
    for stamps in (["01/02/2024"], ["15/01/24"], ["13/02/2024", "14/02/2024", "02/15/2024"]):
        with pytest.raises(UserError, match="--date-order"):
            times(*stamps)


def test_a_time_column_joins_the_date(read, write):
    path = write("AAPL.csv", "Date,Time,Headline\nJan-25-24,03:33PM,Up\n")
    (row,) = read(path, "news", timezone="America/New_York")
    assert row["published_at"] == datetime(2024, 1, 25, 20, 33, tzinfo=UTC)


@pytest.mark.parametrize(
    ("stamp", "zone"),
    [
        ("2024-01-25 00:00:00+09:00", "America/New_York"),
        ("2024-01-25 00:00:00+00:00", "America/New_York"),
        ("2024-01-24 23:00:00+00:00", "Europe/Paris"),
        ("2024-01-24T13:00:00Z", "Australia/Sydney"),
        ("45316", "UTC"),
    ],
)
def test_a_bar_s_day_is_that_of_its_exchange(read, write, stamp, zone):
    path = write("X.csv", f"date,open,high,low,close,volume\n{stamp},1,1,1,1,1\n")
    assert read(path, "prices", zone)[0]["day"] == date(2024, 1, 25)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1)),
    st.integers(-48, 56),
    st.sampled_from(
        ["%Y-%m-%dT%H:%M:%S%z", "%a, %d %b %Y %H:%M:%S %z", "%B %d, %Y %I:%M:%S %p %z"]
    ),
)
def test_any_instant_survives_being_written(moment, quarters, layout):
    moment = moment.replace(microsecond=0, tzinfo=timezone(timedelta(minutes=15 * quarters)))
    assert parse_stamp(moment.strftime(layout), None) == moment


def test_a_cell_gives_its_tickers_and_no_part_of_anything_else():
    assert split_tickers("['AAPL', 'brk.b']") == ["AAPL", "BRK-B"]
    assert split_tickers("\x1b[1;32mAAPL\x1b[0m") == split_tickers("AAPL[1]x") == [None]


def test_tickers_have_one_spelling():
    spellings = {
        "BRK-B": ["brk.b", " $BRK-B", "NYSE:BRK/B"],
        "AAPL": ["aapl.us", "NASDAQ: AAPL", "AAPL US Equity", "ＡＡＰＬ", "AAPL.", "AAPL\0"],
        "600028.SS": ["600028.SH"],
        **{ticker: [ticker] for ticker in ("NA", "T", "0700.HK", "VOD.L", "7203.T", "^GSPC")},
        None: ["", "Apple Inc.", "<b>", "../x", "=1+1"],
    }
    for ticker, written in spellings.items():
        assert {normalise_ticker(text) for text in written} == {ticker}


@pytest.mark.parametrize(
    ("stem", "ticker"),
    [
        ("aapl", "AAPL"),
        ("BRK.B", "BRK-B"),
        ("0700.HK", "0700.HK"),
        ("nasdaq_AAPL_2020", "AAPL"),
        ("AAPL Historical Data (1)", "AAPL"),
        ("BRK-B_5Y", "BRK-B"),
        ("stooq_aapl_us_d", "AAPL"),
        ("msft_prices", "MSFT"),
        ("prices", None),
        ("data", None),
        ("2020", None),
        ("AAPL_MSFT", None),
    ],
)
def test_the_ticker_in_a_file_s_name(stem, ticker):
    assert ticker_in_name(stem, {"MSFT"}, any_case=True) == ticker


def test_cashtags():
    text = "$aapl to $200, US$5, $BRK.B and $0700.HK. Sold $TSLA.Again $AAPL $10k"
    assert cashtags(text) == ["AAPL", "BRK-B", "0700.HK", "TSLA"]


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ('<p>Up <b>5</b>%</p><p><a href="x">more</a></p>', "Up 5% more"),
        ("Apple&amp;apos;s &lt;i&gt;day&lt;/i&gt;", "Apple's day"),
        ("Hi<script>alert(1)</script>\n\tthere&nbsp;", "Hi there"),
        ("AbbVie <ABBV.N>, AT&T, R&D&copy", "AbbVie <ABBV.N>, AT&T, R&D&copy"),
        ("\x1b[1;32mUp\x1b[0m [5m]", "Up [5m]"),
        ("P/E < 10 and a<b but c>d", "P/E < 10 and a<b but c>d"),
    ],
)
def test_html_goes_and_text_stays(written, plain):
    assert strip_html(written) == plain
