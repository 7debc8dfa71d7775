import json
import shutil

import pytest

from tasks.embedding.embed import embed
from tasks.embedding.settings import EncoderSettings
from tasks.embedding.vectors import current_encoder
from tasks.moment import moment_for
from tasks.ranking.loose import LooseScorer
from tasks.ranking.rank import rank_posts
from tasks.ranking.settings import RankingSettings
from tasks.ranking.training import train_rankers
from warehouse.home import Home
from warehouse.store import Warehouse

SETTINGS = RankingSettings(
    window=20, refit_days=100, min_outcomes=200, fls_model="", tone_model="", chinese_tokenizer=""
)


class Desk:
    """A warehouse, and the ranking steps on it."""

    def __init__(self, wh, encoder, now):
        self.wh, self.encoder, self.now, self.settings = wh, encoder, now, SETTINGS

    def copy(self, folder):
        shutil.copytree(self.wh.home.root, folder)
        return Desk(Warehouse(Home(folder)), self.encoder, self.now)

    def configure(self, **changes):
        self.settings = self.settings.model_copy(update=changes)

    def moment(self, day=None):
        with self.wh.read() as db:
            return moment_for(db, self.now, day)

    def _prepared(self, day):
        moment = self.moment(day)
        embed(self.wh, self.encoder, moment)
        return self.wh, self.settings, current_encoder(self.wh, self.encoder), moment

    def rank(self, day=None, since=None):
        return rank_posts(*self._prepared(day), since)

    def train(self, day=None, force=False):
        return train_rankers(*self._prepared(day), force)

    def scorer(self, day=None):
        return LooseScorer(self.wh, self.settings, self.encoder, self.moment(day))

    def rows(self, query, *parameters):
        with self.wh.read() as db:
            return db.execute(query, parameters).fetchall()

    def change(self, query, *parameters):
        with self.wh.write("a test") as db:
            db.execute(query, parameters)

    def post(self, post_id, ticker, day, text, stance="bullish", author=None, translation=None):
        self.change(
            "INSERT INTO posts BY NAME SELECT $1 AS post_id, $2 AS ticker, day, $4 AS text, "
            "$5 AS stance, $6 AS author, $7 AS translation, text_id($4) AS text_id, "
            "cutoff_at AS published_at, cutoff_at AS first_seen_at FROM sessions WHERE day = $3",
            *(post_id, ticker, day, text, stance, author, translation),
        )


@pytest.fixture(scope="session")
def shared_unranked(loaded_warehouse, tiny_encoder, now, tmp_path_factory):
    desk = Desk(loaded_warehouse, EncoderSettings(name=str(tiny_encoder)), now)
    desk = desk.copy(tmp_path_factory.mktemp("unranked") / "home")
    desk.change("UPDATE posts SET stance = NULL WHERE post_id LIKE '%7'")
    desk.change("DELETE FROM news WHERE ticker > 'ZZAAC'")
    embed(desk.wh, desk.encoder, None)
    return desk


@pytest.fixture(scope="session")
def shared_ranked(shared_unranked, tmp_path_factory):
    """Shared by the session: do not write to it."""
    desk = shared_unranked.copy(tmp_path_factory.mktemp("ranked") / "home")
    desk.outcome = desk.rank()
    return desk


@pytest.fixture
def unranked(shared_unranked, tmp_path):
    """The generated market, embedded. A tenth of its posts declare no stance."""
    return shared_unranked.copy(tmp_path / "unranked")


@pytest.fixture
def ranked(shared_ranked, tmp_path):
    return shared_ranked.copy(tmp_path / "ranked")


@pytest.fixture
def bare(warehouse, tiny_encoder, now):
    return Desk(warehouse, EncoderSettings(name=str(tiny_encoder)), now)


@pytest.fixture
def pairs_file(tmp_path):
    """Labelled pairs in the official form, in which the longer post has the higher MPP."""
    records = [
        {
            "index": number,
            "post1": f"營收成長{number}成，明年獲利看好" if number % 2 else f"快跑{number}",
            "post2": f"快跑{number}" if number % 2 else f"營收成長{number}成，明年獲利看好",
            "post1_en": f"sales grow {number} fold next year" if number % 2 else f"run {number}",
            "post2_en": f"run {number}" if number % 2 else f"sales grow {number} fold next year",
            "MPP_label": number % 2,
            "ML_label": 1 - number % 2,
        }
        for number in range(8)
    ]
    path = tmp_path / "train.json"
    path.write_text(json.dumps(records, ensure_ascii=False), encoding="utf-8")
    return path
