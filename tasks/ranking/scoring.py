"""Scoring posts with the champions of a day, and storing the scores, features and stances."""

from datetime import date

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from models.erai.copies import find_copies
from models.erai.corpus import Corpus
from models.erai.formulas import METRICS
from models.erai.ranker import Reading, side_of
from models.erai.reader import Posts, Reader
from tasks.embedding.vectors import read_vectors
from tasks.ranking.fitting import load_rankers
from tasks.ranking.measuring import Measurer, read_versions
from warehouse import registry
from warehouse.queries import scalar
from warehouse.store import Warehouse

COPY_REACH = 20  # trading days
_KEY = ["post_id", "ticker"]


def mark_copies(posts: Posts, recent: pd.DataFrame) -> Posts:
    """Adds `wording`, `copy_of` and `copy` to those of `posts` that are among the `recent`."""
    original, wording = find_copies(
        recent["text"].tolist(), recent["ticker"].tolist(), recent["ordinal"].to_numpy(), COPY_REACH
    )
    copy_of = recent["post_id"].reindex(original).to_numpy()
    found = recent[["id"]].assign(wording=pd.array(wording, "UInt64"), copy_of=copy_of)
    frame = posts.frame.merge(found.astype({"copy_of": "str"}), on="id", how="left")
    return Posts(posts.corpus, frame.assign(copy=frame["copy_of"].notna()))


def score_posts(wh: Warehouse, posts: Posts, day: date) -> None:
    with wh.read() as db:
        champions = [model for m in METRICS if (model := registry.champion(db, m, day))]
    loaded = [load_rankers(wh.home, model) for model in champions]
    vectors = {
        encoder: read_vectors(wh, encoder, posts.frame["text_id"].to_numpy())[0].astype(np.float32)
        for encoder in {model.encoder for model in champions if model.encoder}
    }
    reading = Reading.of(posts, loaded[0].reader)
    features, scores = [], []
    for model, rankers in zip(champions, loaded, strict=True):
        if rankers.reader != loaded[0].reader:
            reading = Reading.of(posts, rankers.reader)
        values, scored = rankers.predict(reading, vectors.get(model.encoder or ""))
        keys = posts.frame[_KEY].assign(metric=model.target, model_id=model.model_id)
        features.append(keys.join([posts.frame[["bars_through", "wording", "copy_of"]], values]))
        scores.append(scored.join(keys, on="row").drop(columns="row"))
    undeclared = posts.take(np.flatnonzero(posts.frame["side"] == 0))
    stances = _stances(undeclared.frame, undeclared.corpus, loaded[0].reader, champions[0])
    with wh.write("storing post scores") as db:
        upsert(db, "post_features", pd.concat(features), [*_KEY, "metric"])
        upsert(db, "post_scores", pd.concat(scores), [*_KEY, "metric", "ranker"])
        upsert(db, "post_stances", stances.dropna(), _KEY)


def infer_stances(measurer: Measurer, posts: pd.DataFrame, model: registry.Model) -> None:
    """For posts from before there was a classifier. Their scores stay as they were."""
    reader = load_rankers(measurer.wh.home, model).reader
    stances = _stances(posts, measurer.corpus(read_versions(posts)), reader, model)
    with measurer.wh.write("storing stances") as db:
        upsert(db, "post_stances", stances, _KEY)


def forget_orphans(wh: Warehouse) -> None:
    """Drops the rows of posts that a change of symbol has moved to another ticker."""
    with wh.write("dropping the scores of moved posts") as db:
        if scalar(db, "SELECT count(*) FROM post_features ANTI JOIN posts USING (post_id, ticker)"):
            for table in ("post_features", "post_scores", "post_stances", "post_outcomes"):
                db.execute(
                    f"DELETE FROM {table} t WHERE NOT EXISTS "
                    "(FROM posts p WHERE p.post_id = t.post_id AND p.ticker = t.ticker)"
                )


def _stances(
    posts: pd.DataFrame, corpus: Corpus, reader: Reader, model: registry.Model
) -> pd.DataFrame:
    bullish = reader.bullish(corpus)
    stance = pd.Series(side_of(bullish)).map({1: "bullish", -1: "bearish"}).astype("str")
    return posts[_KEY].assign(stance=stance, bullish=bullish.round(6), model_id=model.model_id)


def upsert(db: DuckDBPyConnection, table: str, rows: pd.DataFrame, key: list[str]) -> None:
    """Writes only the rows that are new or differ, so that a repeat changes nothing."""
    if rows.empty:
        return
    db.register("incoming", rows)
    db.execute(
        f"MERGE INTO {table} stored "
        f"USING (FROM {table} WHERE false UNION ALL BY NAME FROM incoming) fresh "
        f"USING ({', '.join(key)}) "
        "WHEN MATCHED AND stored IS DISTINCT FROM fresh THEN UPDATE WHEN NOT MATCHED THEN INSERT"
    )
