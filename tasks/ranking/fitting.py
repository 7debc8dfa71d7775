"""Fitting the rankers at a cutoff, and keeping them in the registry."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from models.erai.corpus import Corpus
from models.erai.formulas import Metric, prior_weights
from models.erai.learning import Components, learn
from models.erai.ranker import Rankers, Reading
from models.erai.reader import Posts, Reader
from models.erai.text import by_language
from tasks.embedding.vectors import read_vectors
from tasks.moment import Moment
from tasks.ranking.measuring import Measurer
from tasks.ranking.schedule import ENOUGH_POSTS
from tasks.ranking.settings import RankingSettings
from warehouse import registry
from warehouse.home import Home
from warehouse.queries import sql

_FILE = "rankers.json"
# On its own training posts, learning may lose no more rank correlation than this to the prior.
_TOLERANCE = 0.02


@dataclass(frozen=True)
class Lesson:
    """What the fit at `day` reads. Ids are rowids of posts, good while one connection is open."""

    day: date
    metrics: Sequence[Metric]
    reader_ids: "pd.Series[int]"
    outcomes: pd.DataFrame
    headlines: list[str]

    @classmethod
    def at(
        cls,
        db: DuckDBPyConnection,
        day: date,
        metrics: Sequence[Metric],
        moment: Moment,
        settings: RankingSettings,
    ) -> "Lesson":
        def select(name: str, most: int, **more: object) -> pd.DataFrame:
            return db.execute(sql(__file__, name), {"day": day, "most": most, **more}).df()

        most = settings.training_posts
        read = select("reader_rows", most, known_at=moment.known_at, enough=ENOUGH_POSTS)
        headlines = select("headlines", most // 4)["text"].tolist()
        return cls(day, metrics, read["id"], select("learner_rows", most), headlines)

    @property
    def ids(self) -> "pd.Series[int]":
        return pd.concat([self.reader_ids, self.outcomes["id"]])


def load_rankers(home: Home, model: registry.Model) -> Rankers:
    return Rankers.model_validate_json((registry.folder(home, model) / _FILE).read_bytes())


class Fitter:
    def __init__(self, measurer: Measurer, encoder: str, moment: Moment) -> None:
        self.wh, self.settings = measurer.wh, measurer.settings
        self.measurer = measurer
        self.encoder = encoder
        self.moment = moment
        self.fits = 0
        self.problems: list[str] = []
        settings = self.settings.model_dump_json(
            include={"window", "min_outcomes", "training_posts"}
        )
        self._recipe = f"{settings} {encoder} {measurer.digest}"

    def basis(self, db: DuckDBPyConnection, day: date) -> str:
        """Changes when a fit at `day` would: with the settings, the lexicons or late data."""
        sizes = db.execute(sql(__file__, "basis"), {"day": day}).fetchall()
        return hashlib.sha256(f"{self._recipe} {sizes}".encode()).hexdigest()[:16]

    def fit(self, lesson: Lesson, posts: Posts) -> None:
        """Fit, check and promote. `posts` holds at least the lesson's rows, with their `id`."""
        ids = posts.frame["id"]
        news: Corpus = self.measurer.corpus([by_language(text, None) for text in lesson.headlines])
        read = posts.take(np.flatnonzero(ids.isin(lesson.reader_ids)))
        reader = Reader.fit(read, news, self.measurer.lexicons)
        usable = ids.isin(lesson.outcomes["id"]) & posts.frame["volatility"].notna()
        taught = posts.take(np.flatnonzero(usable))
        outcomes = taught.frame[["id", "ticker", "ordinal"]].merge(lesson.outcomes, how="left")
        distinct = int(outcomes["is_distinct"].sum())
        fitted = [
            Rankers(metric=m, reader=reader, default=prior_weights(m)) for m in lesson.metrics
        ]
        if distinct >= self.settings.min_outcomes:
            reading = Reading.of(Posts(taught.corpus, taught.frame.assign(copy=0)), reader)
            vectors = read_vectors(self.wh, self.encoder, taught.frame["text_id"].to_numpy())[0]
            wide = vectors.astype(float)
            components = Components.of(wide)
            fitted = [
                self._learned(prior, reading, wide, components, outcomes, lesson.day)
                for prior in fitted
            ]
        self.fits += 1
        self._promote(lesson.day, fitted, {"posts": len(read.corpus), "outcomes": distinct})

    def _learned(
        self,
        prior: Rankers,
        reading: Reading,
        vectors: np.ndarray,
        components: Components,
        outcomes: pd.DataFrame,
        day: date,
    ) -> Rankers:
        """The learned rankers if they pass the sanity check, and else the prior."""
        metric = prior.metric
        weights, projection = learn(
            reading.for_metric(metric), components, outcomes, metric, self.settings.window
        )
        learned = prior.model_copy(update={"default": weights, "projection": projection})
        before, after = (each.default_scores(reading, vectors) for each in (prior, learned))
        ranks = pd.DataFrame({"before": before, "after": after}).rank()
        agreement = ranks.corrwith(outcomes[metric].rank()).fillna(0)
        if np.isfinite(after).all() and agreement["after"] >= agreement["before"] - _TOLERANCE:
            return learned
        self.problems.append(
            f"The {metric} ranker learned at {day} fits its own outcomes worse than the "
            "unsupervised one, which serves instead."
        )
        return prior

    def _promote(self, day: date, fitted: Sequence[Rankers], figures: dict[str, int]) -> None:
        with self.wh.read() as db:
            basis = self.basis(db, day)
        saved = [self._save(day, rankers, basis, figures) for rankers in fitted]
        with self.wh.write("promoting rankers") as db:
            for model, rankers in zip(saved, fitted, strict=True):
                registry.promote_trained(db, model, self.moment.now)
                rows = [
                    (model.model_id, ranker, feature, float(weight))
                    for ranker, weights in rankers.weights.items()
                    for feature, weight in weights.items()
                ]
                db.register("weights", pd.DataFrame(rows))
                db.execute("INSERT INTO ranker_weights (FROM weights EXCEPT FROM ranker_weights)")

    def _save(
        self, day: date, rankers: Rankers, basis: str, figures: dict[str, int]
    ) -> registry.Model:
        learned = rankers.projection is not None
        stamped = rankers.model_copy(update={"basis": basis}).model_dump_json().encode()
        waiting = f"It has {figures['outcomes']} of {self.settings.min_outcomes} outcomes to learn."
        return registry.save(
            self.wh.home,
            lambda folder: (folder / _FILE).write_bytes(stamped),
            target=rankers.metric,
            recipe="learned" if learned else "unsupervised",
            cutoff_day=day,
            encoder=self.encoder if learned else None,
            metrics={**figures, "basis": basis, "infers_stance": bool(rankers.reader.classifiers)},
            note=waiting if figures["outcomes"] < self.settings.min_outcomes else None,
        )
