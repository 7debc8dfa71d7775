"""Walking forward through the posts: fit what is due, then score with it."""

from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from models.erai.formulas import METRICS, Metric
from tasks.embedding.vectors import encoder_source
from tasks.moment import Moment
from tasks.pool import Pool
from tasks.progress import progress
from tasks.ranking.fitting import Fitter, Lesson
from tasks.ranking.measuring import Measurer
from tasks.ranking.schedule import Stretch
from tasks.ranking.scoring import COPY_REACH, mark_copies, score_posts
from tasks.ranking.settings import RankingSettings
from warehouse import registry
from warehouse.queries import sql
from warehouse.store import Warehouse

# Stretches are read together, so that a text is split into words once, up to this many posts.
_BATCH_POSTS = 200_000
_WANTED = """
SELECT posts.rowid AS id, posts.*, ordinal FROM posts JOIN sessions USING (day)
WHERE posts.rowid IN (SELECT id FROM wanted)
"""


class Walk:
    def __init__(
        self,
        wh: Warehouse,
        settings: RankingSettings,
        encoder: str,
        moment: Moment,
        pool: Pool | None,
    ) -> None:
        self.wh, self.settings, self.moment = wh, settings, moment
        self.measurer = Measurer(wh, settings, encoder_source(wh, encoder), pool)
        self.fitter = Fitter(self.measurer, encoder, moment)

    def score(
        self, stretches: Sequence[Stretch], per_day: dict[date, int], since: date | None
    ) -> None:
        """Scores the posts that `per_day` counts, fitting what is due on the way."""
        unscored = f"SELECT id FROM ({sql(__file__, 'unscored')}) WHERE day IN $days"
        known = {"known_at": self.moment.known_at, "since": since}
        with progress("Scoring posts", sum(per_day.values())) as advance:
            for batch in _batches(stretches, per_day):
                days = [day for stretch in batch for day in stretch.days]
                with self.wh.read() as db:
                    lessons = self._lessons(db, batch, force=False)
                    ids = db.execute(unscored, known | {"days": days}).df()["id"]
                    frame = _read_posts(db, [ids, *(each.ids for each in lessons.values())])
                    db.register("wanted", ids.to_frame())
                    recent = db.execute(sql(__file__, "recent"), {"reach": COPY_REACH}).df()
                posts = mark_copies(self.measurer.posts(frame), recent)
                to_score = posts.frame["day"].where(posts.frame["id"].isin(ids))
                for stretch in batch:
                    if stretch.start in lessons:
                        self.fitter.fit(lessons[stretch.start], posts)
                    rows = np.flatnonzero(to_score.isin(pd.to_datetime(stretch.days)))
                    if len(rows):
                        score_posts(self.wh, posts.take(rows), stretch.start)
                    advance(len(rows))

    def fit(self, stretch: Stretch, force: bool) -> None:
        with self.wh.read() as db:
            lessons = self._lessons(db, [stretch], force).values()
            frames = [_read_posts(db, [lesson.ids]) for lesson in lessons]
        for lesson, frame in zip(lessons, frames, strict=True):
            self.fitter.fit(lesson, self.measurer.posts(frame))

    def _lessons(
        self, db: DuckDBPyConnection, stretches: Sequence[Stretch], force: bool
    ) -> dict[date, Lesson]:
        return {
            stretch.start: Lesson.at(db, stretch.start, due, self.moment, self.settings)
            for stretch in stretches
            if (due := [m for m in METRICS if force or self._is_due(db, stretch, m)])
        }

    def _is_due(self, db: DuckDBPyConnection, stretch: Stretch, metric: Metric) -> bool:
        serving = registry.champion(db, metric, stretch.start)
        if serving is None:
            return True
        return not registry.is_held(db, metric, stretch.start) and (
            serving.cutoff_day < stretch.fit_day
            or serving.metrics["basis"] != self.fitter.basis(db, serving.cutoff_day)
            or not registry.is_intact(self.wh.home, serving)
        )


def _read_posts(db: DuckDBPyConnection, ids: Sequence["pd.Series[int]"]) -> pd.DataFrame:
    db.register("wanted", pd.concat(ids).drop_duplicates().to_frame())
    return db.execute(f"WITH chosen AS ({_WANTED}) FROM ({sql(__file__, 'posts')})").df()


def _batches(stretches: Sequence[Stretch], per_day: dict[date, int]) -> Iterator[list[Stretch]]:
    batch: list[Stretch] = []
    size = 0
    for stretch in stretches:
        batch.append(stretch)
        size += sum(per_day.get(day, 0) for day in stretch.days)
        if size >= _BATCH_POSTS or stretch is stretches[-1]:
            yield batch
            batch, size = [], 0
