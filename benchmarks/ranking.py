"""Time to label and score 100,000 posts, walk-forward, apart from the neural encoders.

    python -m benchmarks.ranking DATA [--posts 100000]

DATA holds posts/posts.csv, posts/prices and lexicons. Each post is made of halves of two real
ones, so that nearly all differ. Vectors are random and as wide as FinBERT's.
"""

import argparse
import resource
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from models.encoder.checkpoint import download
from tasks.embedding.encoders import EncoderRecord, register
from tasks.embedding.files import store_vectors
from tasks.loading.importing import import_files
from tasks.market import MarketSettings, sync_market
from tasks.moment import moment_for
from tasks.ranking.lexicon_files import import_lexicons
from tasks.ranking.outcomes import update_outcomes
from tasks.ranking.rank import rank_posts
from tasks.ranking.settings import RankingSettings
from warehouse.home import Home
from warehouse.store import Warehouse

NOW = datetime(2021, 1, 4, 14, 1, tzinfo=UTC)
TOKENIZER = "google-bert/bert-base-uncased"
WIDTH = 768


def spliced(real: pd.DataFrame, count: int) -> pd.DataFrame:
    posts = real.sample(count, replace=True, random_state=0).reset_index(drop=True)
    others = real["text"].sample(count, replace=True, random_state=1).str.split()
    halves = zip(posts["text"].str.split(), others, strict=True)
    return posts.assign(
        id=posts.index,
        text=[" ".join(a[: len(a) // 2] + b[len(b) // 2 :]) for a, b in halves],
        author=[f"author-{number % 5000}" for number in posts.index],
        stance=posts["stance"].where(posts.index % 4 > 0),
    )


def build(folder: Path, data: Path, count: int) -> tuple[Warehouse, str]:
    wh, market = Warehouse(Home(folder / "home")), MarketSettings()
    sync_market(wh, market, NOW)
    spliced(pd.read_csv(data / "posts/posts.csv"), count).to_parquet(folder / "posts.parquet")
    import_files(wh, "prices", [data / "posts/prices"], market, NOW)
    import_files(wh, "posts", [folder / "posts.parquet"], market, NOW)
    import_lexicons(wh, [data / "lexicons"], NOW)
    revision = download(TOKENIZER, weights=False).name
    record = EncoderRecord("random", TOKENIZER, revision, False, 0, WIDTH, "cls", False)
    with wh.write("the benchmark") as db:
        register(db, record)
        ids = db.execute("SELECT DISTINCT text_id FROM posts").df()["text_id"].to_numpy()
    vectors = np.random.default_rng(0).standard_normal((len(ids), WIDTH), np.float32)
    store_vectors(wh, record, ids, vectors.astype(np.float16), np.full(len(ids), np.nan, "f4"))
    return wh, record.key


def measure(wh: Warehouse, encoder: str) -> None:
    settings = RankingSettings(fls_model="", tone_model="")
    with wh.read() as db:
        moment = moment_for(db, NOW)
    steps = {
        "outcomes": lambda: f"{update_outcomes(wh, settings.window, moment.day):,} outcomes.",
        "fit and score": lambda: rank_posts(wh, settings, encoder, moment).summary,
        "nothing new": lambda: rank_posts(wh, settings, encoder, moment).summary,
    }
    for name, step in steps.items():
        started = time.perf_counter()
        summary = step()
        print(f"{name}: {time.perf_counter() - started:.1f} s. {summary}")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--posts", type=int, default=100_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(*build(Path(folder), args.data, args.posts))


if __name__ == "__main__":
    main()
