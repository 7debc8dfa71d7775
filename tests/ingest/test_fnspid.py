"""FNSPID as published, from a path and from a local stand-in for Hugging Face."""

import io
import json
import re
import zipfile
from datetime import date

import pytest

from models.errors import UserError
from tasks.loading.importing import import_files
from tasks.market import MarketSettings
from tests.ingest.services import Reply

MARKET = MarketSettings(tickers=["AAPL", "BRK-B"])
NEWS = (
    "Unnamed: 0,Date,Article_title,Stock_symbol,Url,Publisher,Author,Article,Lsa_summary,"
    "Luhn_summary,Textrank_summary,Lexrank_summary\n"
    f'0.0,2023-12-12 00:00:00 UTC,Dated,AAPL,u,Wire,,"Long, ""quoted""\n{"x" * 300_000}",,,,\n'
    "1.0,2023-12-12 00:00:00 UTC,Dated,AAPL,u2,Wire,,,,,,\n"
    "2.0,2023-12-12 09:00:00 UTC,Timed,AAPL,u,,,,,,,\n"
    "3.0,2023-12-12 00:00:00 UTC,Other,ZZZ,u,,,,,,,\n"
    "4.0,2023-12-12 00:00:00 UTC,Nobody's,,u,,,,,,,\n"
)


def price_archive():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(
            "full_history/AAPL.csv",
            "date,volume,open,high,low,close,adj close\n2023-12-12,500,2,4,1,3,2.5\n",
        )
        archive.writestr(
            "full_history/brk-b.csv",
            "date,open,high,low,close,adj close,volume\n2023-12-12,2,4,1,3,2.5,500\n",
        )
        archive.writestr("full_history/ZZZ.csv", "never opened")
    return packed.getvalue()


@pytest.fixture
def hub(services, monkeypatch):
    import httpx2
    from huggingface_hub import HfFileSystem, constants
    from huggingface_hub.utils import _http

    def stay_local(request):
        assert str(request.url).startswith(services.url)

    def local_client():
        return httpx2.Client(event_hooks={"request": [stay_local]}, trust_env=False)

    monkeypatch.setattr(_http, "_GLOBAL_CLIENT_FACTORY", local_client)
    monkeypatch.setattr(_http, "_GLOBAL_CLIENT", None)
    # Downloads take their address from a template that is fixed on import, not from ENDPOINT.
    downloads = services.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", downloads)
    monkeypatch.setattr(constants, "ENDPOINT", services.url)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    HfFileSystem.clear_instance_cache()
    files = {"news.csv": NEWS.encode(), "full_history.zip": price_archive()}
    listing = [{"type": "file", "path": n, "size": len(b), "oid": "0"} for n, b in files.items()]
    api = "/api/datasets/owner/FNSPID"
    services.pages[api] = Reply('{"id": "owner/FNSPID"}')
    services.pages[f"{api}/tree/main"] = Reply(json.dumps(listing))

    def download(request):
        first, last = map(int, re.findall(r"\d+", request.headers["Range"]))
        return Reply(files[request.symbol][first : last + 1], 206)

    for name in files:
        services.pages[f"/datasets/owner/FNSPID/resolve/main/{name}"] = download
    yield "hf://datasets/owner/FNSPID"
    HfFileSystem.clear_instance_cache()


@pytest.mark.parametrize("place", ["path", "hub"])
def test_news_and_prices_are_cut_to_the_universe(warehouse, write, query, now, hub, place):
    write("full_history.zip", price_archive())
    folder = hub if place == "hub" else write("news.csv", NEWS).parent
    outcome = import_files(warehouse, "news", [f"{folder}/news.csv"], MARKET, now)
    assert outcome.summary == "3 rows of news read: 2 loaded, 1 repeats, 0 quarantined"
    assert query("SELECT title, day FROM news ORDER BY day") == [
        ("Timed", date(2023, 12, 12)),
        ("Dated", date(2023, 12, 13)),
    ]
    import_files(warehouse, "prices", [f"{folder}/full_history.zip"], MARKET, now)
    assert query(
        "SELECT ticker, open, high, low, close, adj_close, volume FROM prices ORDER BY 1"
    ) == [(ticker, 2, 4, 1, 3, 2.5, 500) for ticker in MARKET.tickers]


def test_all_tickers(load):
    outcome = load("news", NEWS, "news.csv", MARKET, all_tickers=True)
    assert outcome.summary == "5 rows of news read: 3 loaded, 1 repeats, 1 quarantined"


def test_a_wrong_address(warehouse, now, hub):
    with pytest.raises(UserError, match="Hugging Face did not serve it"):
        import_files(warehouse, "news", [f"{hub}/nope.csv"], MARKET, now)
