import shutil
from datetime import timedelta

import pytest

from benchmarks.drift import FAULTS, add_forecasts
from tasks.drift.monitor import check_drift
from tasks.drift.settings import DriftSettings
from tasks.embedding.embed import embed
from tasks.embedding.settings import EncoderSettings
from tasks.embedding.vectors import current_encoder
from tasks.moment import moment_for
from warehouse.home import Home
from warehouse.store import Warehouse


class Watched:
    """A warehouse with the generated market, its vectors, and forecasts for every day."""

    def __init__(self, root, encoder, now):
        self.wh, self.encoder, self.now = Warehouse(Home(root)), encoder, now

    def copy(self, root):
        shutil.copytree(self.wh.home.root, root)
        return Watched(root, self.encoder, self.now)

    def moment(self, day=None, earlier=timedelta()):
        with self.wh.read() as db:
            return moment_for(db, self.now - earlier, day)

    def check(self, day=None, since=None, earlier=timedelta(), **settings):
        moment = self.moment(day, earlier)
        return check_drift(self.wh, DriftSettings(**settings), self.encoder, moment, since)

    def change(self, statement, parameters=None):
        with self.wh.write("test") as db:
            db.execute(statement, parameters)

    def plant(self, fault, day):
        self.change(FAULTS[fault].statement, {"day": day})

    def rows(self, query, parameters=None):
        with self.wh.read() as db:
            return db.execute(query, parameters).fetchall()


@pytest.fixture(scope="session")
def watched_once(loaded_warehouse, tiny_encoder, now, tmp_path_factory):
    """Shared by the session: do not write to it."""
    watched = Watched(loaded_warehouse.home.root, None, now).copy(
        tmp_path_factory.mktemp("w") / "h"
    )
    settings = EncoderSettings(name=str(tiny_encoder), precision="full")
    embed(watched.wh, settings, None)
    watched.encoder = current_encoder(watched.wh, settings)
    with watched.wh.write("test") as db:
        add_forecasts(db)
    return watched


@pytest.fixture
def watched(watched_once, tmp_path):
    return watched_once.copy(tmp_path / "watched")


@pytest.fixture
def without_evidently(monkeypatch):
    """For tests of the scores alone, since each report takes seconds."""
    monkeypatch.setattr("tasks.drift.monitor._write_report", lambda *_: None)
