from datetime import date

import pytest

from tasks.files.members import local_file
from tasks.files.options import ImportOptions
from tasks.files.reader import Context, read_rows
from tasks.loading.importing import import_files
from tasks.loading.spool import load_spool
from tasks.market import MarketSettings, sync_market
from tasks.moment import moment_for
from tasks.sources.alpaca import KEY_VARIABLES
from tasks.sources.pull import pull
from tasks.sources.settings import SourceSettings
from tests.ingest.services import Services


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def read():
    """A file's rows as the reader casts them, before any check."""

    def read(path, kind, zone="America/New_York", **options):
        context = Context(zone, date(2024, 6, 28), ())
        chunks = read_rows(local_file(path), kind, ImportOptions(**options), context, [])
        return [row for rows in chunks for row in rows.values.to_pylist()]

    return read


@pytest.fixture
def query(warehouse):
    def query(text, *parameters):
        with warehouse.read() as db:
            return db.execute(text, parameters).fetchall()

    return query


@pytest.fixture
def load(warehouse, write, now):
    """Imports text as a file, or a path."""

    def load(kind, content, name="AAPL.csv", market=None, at=now, **options):
        path = write(name, content) if isinstance(content, str | bytes) else content
        return import_files(warehouse, kind, [path], market or MarketSettings(), at, **options)

    return load


@pytest.fixture(scope="session")
def days(empty_warehouse):
    """The last 100 trading days before `now`."""
    with empty_warehouse.read() as db:
        rows = db.execute(
            "SELECT day FROM sessions WHERE day < '2024-06-28' ORDER BY day"
        ).fetchall()
    return [day for (day,) in rows[-100:]]


@pytest.fixture
def services(monkeypatch):
    for name in KEY_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    services = Services()
    yield services
    services.close()


@pytest.fixture
def run(warehouse, services, now):
    """Pulls from the local services and loads, as the daily flow does. Gives one outcome."""

    def run(tickers=("AAPL",), at=now, since=None, wh=warehouse, exchange="XNYS", **changes):
        local = {"yahoo_url": services.url, "alpaca_url": services.url}
        quick = {"backoff_seconds": 0, "requests_per_minute": 60_000, "attempts": 2}
        settings = SourceSettings(**local | quick | changes)
        market = MarketSettings(tickers=tickers, exchange=exchange)
        sync_market(wh, market, at)
        with wh.read() as db:
            moment = moment_for(db, at)
        outcome = pull(wh, settings, market, moment, since)
        loaded = load_spool(wh, market, at)
        outcome.summary += f" | {loaded.summary}"
        outcome.notes += loaded.notes
        outcome.problems += loaded.problems
        return outcome

    return run
