import shutil
from dataclasses import dataclass
from datetime import UTC, datetime, time
from pathlib import Path

import duckdb
import pytest

from models.market import generate_market

OFFLINE = '[ranking]\nfls_model = ""\ntone_model = ""\nchinese_tokenizer = ""\n'


@dataclass
class Rehearsal:
    """A home that a generated market reaches a day at a time, on a clock of its own."""

    home: Path
    market: object
    server: dict

    @property
    def env(self):
        return self.server | {
            "NEWSTAPE_HOME": str(self.home),
            "NEWSTAPE_CLOCK": str(self.home / "clock"),
        }

    def copy(self, destination):
        shutil.copytree(self.home, destination)
        return Rehearsal(destination, self.market, self.server)

    def advance(self, day, clock="13:00"):
        """Go to a time (UTC; 13:00 is the cutoff) of `day`, with all known by then in the inbox."""
        now = datetime.combine(day, time.fromisoformat(clock), UTC)
        (self.home / "clock").write_text(now.isoformat())
        prices, news, posts = self.market.prices, self.market.news, self.market.posts
        for kind, rows in {
            "prices": prices[prices.day < day],
            "news": news[news.published_at <= now],
            "posts": posts[posts.published_at <= now],
        }.items():
            folder = self.home / "inbox" / kind
            folder.mkdir(parents=True, exist_ok=True)
            rows.to_parquet(folder / f"{now:%Y%m%d%H%M}.parquet")

    def rows(self, query):
        with duckdb.connect(self.home / "warehouse.duckdb", read_only=True) as db:
            return db.execute(query).fetchall()

    def data(self):
        """A digest of each table, but for the record of the runs themselves."""
        tables = self.rows(
            "SELECT table_name FROM duckdb_tables() "
            "WHERE schema_name = 'main' AND table_name NOT IN ('runs', 'run_steps')"
        )
        digests = " UNION ALL ".join(
            f"SELECT '{name}', (count(*), sum(hash(t))) FROM {name} t" for (name,) in tables
        )
        return dict(self.rows(digests))


@pytest.fixture(scope="session")
def first_day(tmp_path_factory, tiny_encoder, prefect_server, newstape):
    """After the first live run, five trading days before the market's end. Do not write to it."""
    market = generate_market(21, 220, seed=3)
    rehearsal = Rehearsal(tmp_path_factory.mktemp("rehearsal"), market, prefect_server)
    rehearsal.advance(market.days[-6])
    newstape("init", "--no-sources", "--encoder", tiny_encoder, env=rehearsal.env)
    settings = rehearsal.home / "newstape.toml"
    settings.write_text(settings.read_text().replace("[ranking]\n", OFFLINE))
    newstape("run", env=rehearsal.env)
    return rehearsal


@pytest.fixture
def rehearsal(first_day, tmp_path):
    return first_day.copy(tmp_path / "rehearsal")
