"""Scoring texts that are not among the posts: those of the task files, and of `compare`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from models.erai.formulas import METRICS, Metric, prior_weights
from models.erai.ranker import STATE, Rankers, Reading
from models.erai.reader import Posts, Reader
from tasks.embedding.settings import EncoderSettings
from tasks.embedding.vectors import current_encoder, encoder_source
from tasks.files.tickers import cashtags
from tasks.moment import Moment
from tasks.ranking.fitting import load_rankers
from tasks.ranking.measuring import Measurer
from tasks.ranking.settings import RankingSettings
from tasks.ranking.task_files import read_posts, write_ranking
from tasks.step import Outcome
from warehouse import registry
from warehouse.queries import sql
from warehouse.store import Warehouse

_AS_POSTS = """
SELECT
    id, '' AS post_id, ticker::VARCHAR AS ticker, day, ordinal, text, translation, 0 AS text_id,
    NULL::VARCHAR AS stance, NULL::VARCHAR AS author, id AS published_at
FROM loose, sessions WHERE day = ?
"""


@dataclass(frozen=True)
class LooseScores:
    """`scores` has a column for each metric. `parts` has each feature's contribution."""

    scores: pd.DataFrame
    parts: dict[Metric, pd.DataFrame]
    notes: list[str]


@dataclass(frozen=True)
class LooseScorer:
    wh: Warehouse
    settings: RankingSettings
    encoder: EncoderSettings
    moment: Moment

    def score(self, texts: pd.DataFrame, ranker: str, *, as_corpus: bool) -> LooseScores:
        """Scores `text` and `translation` with the champions, as if posted for the moment's day.

        A corpus has no day, so no prices are read. For a corpus, or with no champion, scales and
        Eisenstein's weights are fitted on these texts, as the paper did.
        """
        wh = self.wh
        tokenizer = encoder_source(wh, current_encoder(wh, self.encoder))
        measurer = Measurer(wh, self.settings, tokenizer)
        posts = measurer.posts(self._with_state(texts, dated=not as_corpus))
        scores, parts, lacks, vectors = {}, {}, set(), {}
        for metric in METRICS:
            with wh.read() as db:
                model = registry.champion(db, metric, self.moment.day)
            rankers = load_rankers(wh.home, model) if model else None
            if rankers is None or as_corpus:
                rankers = _refitted(rankers, metric, posts, measurer)
            key = model.encoder if model and ranker == "default" else None
            if key and key not in vectors:
                from models.encoder import load_encoder

                encoded = load_encoder(encoder_source(wh, key)).encode(texts["text"].tolist())
                vectors[key] = encoded.vectors.astype(np.float32)
            features, scored = rankers.predict(
                Reading.of(posts, rankers.reader), vectors.get(key or "")
            )
            scored = scored[scored["ranker"] == ranker]
            weights = pd.Series(rankers.weights[ranker])
            scores[metric] = scored["score"].to_numpy()
            parts[metric] = features[weights.index].fillna(0) * weights
            lacks |= set(scored["lacks"].dropna().str.split(", ").explode())
        said = [f"{ranker} lacks: {', '.join(sorted(lacks))}."] if lacks else []
        return LooseScores(pd.DataFrame(scores), parts, [*measurer.notes, *said])

    def _with_state(self, texts: pd.DataFrame, dated: bool) -> pd.DataFrame:
        """Each text's stock is its first cashtag. Prices count only if every text has them."""
        tickers = [next(iter(cashtags(text)), None) if dated else None for text in texts["text"]]
        loose = texts[["text", "translation"]].assign(id=range(len(texts)), ticker=tickers)
        with self.wh.read() as db:
            db.register("loose", loose)
            query = f"WITH chosen AS ({_AS_POSTS}) FROM ({sql(__file__, 'posts')})"
            frame = db.execute(query, [self.moment.day]).df()
        if frame["volatility"].isna().any():
            frame = frame.assign(**dict.fromkeys(STATE, np.nan))
        return frame.assign(copy=0)


def _refitted(
    champion: Rankers | None, metric: Metric, posts: Posts, measurer: Measurer
) -> Rankers:
    induced = [each for each in champion.reader.lexicons if each.induced] if champion else []
    reader = Reader.fit(posts, measurer.corpus([]), [*measurer.lexicons, *induced])
    if champion is None:
        return Rankers(metric=metric, reader=reader, default=prior_weights(metric))
    reader.classifiers = champion.reader.classifiers
    return champion.model_copy(update={"reader": reader})


def rank_file(
    scorer: LooseScorer, path: Path, ranker: str, metric: Metric, out: Path | None
) -> Outcome:
    """Orders the posts of an official ranking file, best first. Copies come after all originals."""
    posts = read_posts(path)
    found = scorer.score(posts, ranker, as_corpus=True)
    posts = posts.assign(score=found.scores[metric], copy=posts["text"].duplicated())
    # The paper's rankers are run as published, copies and all.
    order = ["copy", "score"] if ranker == "default" else ["score"]
    ranked = posts.sort_values(order, ascending=[name == "copy" for name in order], kind="stable")
    if out:
        write_ranking(out, ranked["index"].tolist())
    return Outcome(
        f"Ranked {len(posts):,} posts for {metric.upper()} with {ranker}."
        + (f" Wrote {out}." if out else ""),
        tables={"top posts": ranked[["index", "score", "text"]]},
        notes=found.notes,
    )
