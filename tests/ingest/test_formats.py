"""The same rows, saved in every way, read the same."""

import csv
import gzip
import io
import json
import zipfile
from datetime import UTC, date, datetime

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import UserError
from tasks.files import options
from tasks.files.tables import read_frame

CLEAN = (
    "Date,Open,High,Low,Close,Volume\n"
    "2024-01-12,1200.5,1210.25,1190,1205.75,1500000\n"
    "2024-01-16,1206,1220,1201.5,1215,2250000\n"
)
BARS = [
    ("NA", date(2024, 1, 12), 1200.5, 1210.25, 1190, 1205.75, 1_500_000, None),
    ("NA", date(2024, 1, 16), 1206, 1220, 1201.5, 1215, 2_250_000, None),
]
FRAME = pd.read_csv(io.StringIO(CLEAN), parse_dates=["Date"])
TEXTS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "title, blanks and footer": (
        "Prices, daily,,,,\n\n"
        + CLEAN.replace("\n2024", "\n,,,,,\n \n2024")
        + "Total,,,,,3750000\n"
        '"Downloaded from example.com, 2024"\n'
    ),
    "joined files": CLEAN.replace("\n2024-01-16", "\nDate,Open,High,Low,Close,Volume\n2024-01-16"),
    "unnamed index": CLEAN.replace("\n2024", "\n7,2024"),
    "nasdaq": (
        "Date, Close/Last, Volume, Open, High, Low\n"
        '01/12/2024, "$1,205.75", 1500000, $1200.5, $1210.25, $1190\n'
        "01/16/2024, $1215, 2250000, $1206, $1220, $1201.5\n"
    ),
    "investing": (
        '"Date","Price","Open","High","Low","Vol.","Change %"\n'
        '"Jan 12, 2024","1,205.75","1,200.50","1,210.25","1,190.00","1.50M","0.2%"\n'
        '"Jan 16, 2024","1,215.00","1,206.00","1,220.00","1,201.50","2,250K","0.8%"\n'
    ),
    "german": (
        "Datum;Eröffnung;Hoch;Tief;Schluss;Volumen\n"
        "12.01.2024;1.200,5;1.210,25;1.190;1.205,75;1.500.000\n"
        "16.01.2024;1.206;1.220;1.201,5;1.215;2\u00a0250\u00a0000\n"
    ),
}


def bars_of(rows):
    names = ("ticker", "day", "open", "high", "low", "close", "volume", "flaw")
    return [tuple(row[name] for name in names) for row in rows]


@pytest.mark.parametrize("layout", TEXTS)
def test_delimited_layouts(read, write, layout):
    assert bars_of(read(write("NA.csv", TEXTS[layout]), "prices")) == BARS


@pytest.mark.parametrize("orient", ["records", "split", "table", "columns", "index"])
@pytest.mark.parametrize("dates", ["iso", "epoch"])
@pytest.mark.filterwarnings("ignore:.*epoch")
def test_json_as_pandas_writes_it(read, write, orient, dates):
    frame = FRAME if orient == "records" else FRAME.set_index("Date")
    text = frame.to_json(orient=orient, date_format="iso" if orient == "table" else dates)
    assert bars_of(read(write("NA.json", text), "prices")) == BARS


def test_binary_and_packed_formats(read, write, tmp_path):
    FRAME.set_index("Date").to_parquet(tmp_path / "NA.parquet")
    FRAME.to_excel(tmp_path / "NA.xlsx", index=False, startrow=2, startcol=1)
    write("NA.jsonl", FRAME.to_json(orient="records", lines=True, date_format="iso"))
    for name in ("NA.parquet", "NA.xlsx", "NA.jsonl"):
        packed = write(f"{name}.gz", gzip.compress((tmp_path / name).read_bytes()))
        assert bars_of(read(tmp_path / name, "prices")) == BARS
        assert bars_of(read(packed, "prices")) == BARS


def test_a_workbook_with_a_sheet_for_each_ticker(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this export"])
    for ticker in ("T", "0700.HK"):
        sheet = book.create_sheet(ticker)
        for row in csv.reader(io.StringIO(CLEAN)):
            sheet.append(row)
    book.save(tmp_path / "export.xlsx")
    rows = read(tmp_path / "export.xlsx", "prices")
    assert [row["ticker"] for row in rows] == ["T", "T", "0700.HK", "0700.HK"]


@pytest.mark.parametrize("by_ticker", [False, True])
@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_several_tickers_as_yfinance_saves_them(read, tmp_path, by_ticker, suffix):
    frame = FRAME.set_index("Date")
    wide = pd.concat({"NA": frame, "T": frame[1:] * 2}, axis=1, names=["Ticker", "Price"])
    wide = wide if by_ticker else wide.swaplevel(axis=1).sort_index(axis=1)
    path = tmp_path / f"download.{suffix}"
    getattr(wide, f"to_{'excel' if suffix == 'xlsx' else suffix}")(path)
    doubled = ("T", date(2024, 1, 16), 2412, 2440, 2403, 2430, 4_500_000, None)
    assert bars_of(read(path, "prices")) == [*BARS, doubled]


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("cp1252", "Nestlé’s sales rise – a “strong” quarter"),
        ("utf-16", "Société Générale cuts jobs"),
        ("gb18030", "四成券商4月净利环比翻倍:中信仍是老大"),
        ("shift_jis", "トヨタ自動車、通期予想を上方修正"),
    ],
)
def test_encodings(read, write, encoding, title):
    path = write("AAPL.csv", f"date,title\n2024-01-12,{title}\n".encode(encoding))
    assert read(path, "news")[0]["title"] == title


def test_an_encoding_that_shows_late_is_refused_and_can_be_named(read, write):
    text = "date,title\n" + "2024-01-12,Plain\n" * 20_000 + "2024-01-12,Café\n"
    path = write("AAPL.csv", text.encode("cp1252"))
    with pytest.raises(UserError, match="--encoding"):
        read(path, "news")
    assert read(path, "news", encoding="cp1252")[-1]["title"] == "Café"


def test_a_stray_quote_costs_one_row(read, write):
    text = 'date,title\n2024-01-12,"Open quote\n2024-01-12,"Buy" rating\n2024-01-12,"Two\nlines"\n'
    rows = read(write("AAPL.csv", text + "2024-01-12,Too,many\n"), "news")
    assert [(row["row_number"], row["flaw"] or row["title"]) for row in rows] == [
        (2, "the row has a stray or unclosed quote"),
        (3, '"Buy" rating'),
        (4, "Two lines"),
        (6, "the row has 3 fields where the header has 2"),
    ]


def test_nested_json_and_several_tickers(read, write):
    message = {
        "id": 1234567890123456789,
        "body": "$AAPL &amp; $MSFT",
        "created_at": "2024-01-12T15:00:00Z",
        "user": {"id": 5, "username": "ann"},
        "symbols": [{"symbol": "AAPL"}, {"symbol": "MSFT"}],
        "entities": {"sentiment": {"basic": "Bullish"}},
    }
    document = {"response": {"status": 200}, "symbol": {"id": 1}, "messages": [message]}
    rows = read(write("stream.json", json.dumps(document)), "posts")
    assert [(r["ticker"], r["post_id"], r["author"], r["stance"], r["text"]) for r in rows] == [
        (ticker, "1234567890123456789", "ann", "bullish", "$AAPL & $MSFT")
        for ticker in ("AAPL", "MSFT")
    ]


def test_columns_can_be_mapped_and_missing_ones_are_named(read, write):
    path = write("x.csv", "when,who,what\n2024-01-12T15:00Z,brk.b,Up\n")
    with pytest.raises(UserError, match=r"no column for published_at, title.*when, who, what"):
        read(path, "news")
    (row,) = read(path, "news", columns={"published_at": "when", "ticker": "who", "title": "what"})
    assert (row["ticker"], row["title"]) == ("BRK-B", "Up")
    assert row["published_at"] == datetime(2024, 1, 12, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("AAPL.csv", b"", "empty"),
        ("AAPL.csv.gz", gzip.compress(CLEAN.encode())[:-12], "cannot be read"),
        ("AAPL.parquet", b"not parquet", "cannot be read"),
        ("AAPL.xlsx", b"<html>", "cannot be read"),
        ("AAPL.json", b'[{"date": ', "not valid JSON"),
        ("AAPL.pdf", b"%PDF", "no known format"),
        ("prices.csv", CLEAN.encode(), "--ticker"),
        ("AAPL.csv", CLEAN.replace("Volume", "Volume,close").encode(), "several columns"),
        (
            "AAPL.csv",
            b"Date;Open;High;Low;Close;Volume\n2024-01-12;1.234;1.240;1.230;1.235;9",
            "--decimal",
        ),
    ],
)
def test_refusals_name_the_file_and_the_cause(read, write, name, content, message):
    with pytest.raises(UserError, match=f"{name}: .*{message}"):
        read(write(name, content), "prices")


def test_size_limits(read, write, load, monkeypatch, tmp_path):
    monkeypatch.setattr(options, "PACKING_RATIO_FROM_BYTES", 100_000)
    monkeypatch.setattr(options, "MAX_FIELD_CHARS", 1_000)
    bomb = CLEAN.encode() + b"\n" * 3_000_000
    with pytest.raises(UserError, match="unpacks to more than the limit"):
        read(write("AAPL.csv.gz", gzip.compress(bomb)), "prices")
    with zipfile.ZipFile(tmp_path / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("AAPL.csv", bomb)
    with pytest.raises(UserError, match="unpacks to more than the limit"):
        load("prices", tmp_path / "all.zip")
    for field in ("x" * 2_000, '"' + "x\n" * 2_000 + '"'):
        with pytest.raises(UserError, match="longer than the limit of 1,000"):
            read(write("AAPL.csv", f"date,title\n2024-01-12,{field}\n"), "news")


def test_read_frame_keeps_text(write):
    frame = read_frame(
        write("words.csv", "My list\nWord;Score\nNA;01\nnull;2\n"), ["word", "score"]
    )
    assert frame.to_dict("list") == {"Word": ["NA", "null"], "Score": ["01", "2"]}


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    titles=st.lists(
        st.text("ab é中,;|\t\n\"'\\#=", min_size=1).filter(str.strip), min_size=1, max_size=5
    ),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_title_survives_a_csv(read, tmp_path_factory, titles, separator, quoting):
    path = tmp_path_factory.getbasetemp() / "AAPL.csv"
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        rows = [("date", "title"), *(("2024-01-12", title) for title in titles)]
        csv.writer(file, delimiter=separator, quoting=quoting).writerows(rows)
    assert [row["title"] for row in read(path, "news")] == [" ".join(t.split()) for t in titles]
