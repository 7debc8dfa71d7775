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
    """`fits` lists the days on which it has fitted."""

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
        self.fits: list[date] = []

    def run(
        self,
        stretches: Sequence[Stretch],
        per_day: dict[date, int],
        since: date | None = None,
        force: bool = False,
    ) -> None:
        """Fit what is due in `stretches`, and score the posts that `per_day` counts."""
        with progress("Scoring posts", sum(per_day.values())) as advance:
            for batch in _batches(stretches, per_day):
                self._run_batch(batch, bool(per_day), since, force)
                advance(sum(per_day.get(day, 0) for stretch in batch for day in stretch.days))

    def _run_batch(
        self, batch: Sequence[Stretch], scoring: bool, since: date | None, force: bool
    ) -> None:
        with self.wh.read() as db:
            due = {s.start: [m for m in METRICS if force or self._is_due(db, s, m)] for s in batch}
            lessons = {
                day: Lesson.at(db, day, self.moment, self.settings.training_posts)
                for day, metrics in due.items()
                if metrics
            }
            known = {"known_at": self.moment.known_at, "since": since}
            unscored = db.execute(
                f"SELECT id FROM ({sql(__file__, 'unscored')}) WHERE day IN $days",
                known | {"days": [day for s in batch for day in s.days]},
            ).df()["id"]
            unscored = unscored if scoring else unscored[:0]
            ids = [
                ids for each in lessons.values() for ids in (each.reader_ids, each.outcomes["id"])
            ]
            db.register("wanted", pd.concat([unscored, *ids]).drop_duplicates().to_frame())
            frame = db.execute(f"WITH chosen AS ({_WANTED}) FROM ({sql(__file__, 'posts')})").df()
            db.register("wanted", unscored.to_frame())
            recent = db.execute(sql(__file__, "recent"), {"reach": COPY_REACH}).df()
        if frame.empty:
            return
        posts = mark_copies(self.measurer.posts(frame), recent)
        is_unscored = posts.frame["id"].isin(unscored)
        for stretch in batch:
            if stretch.start in lessons:
                self.fitter.fit(lessons[stretch.start], posts, due[stretch.start])
                self.fits.append(stretch.start)
            rows = np.flatnonzero(
                is_unscored & posts.frame["day"].isin(pd.to_datetime(stretch.days))
            )
            if len(rows):
                score_posts(self.wh, posts.take(rows), stretch.start)

    def _is_due(self, db: DuckDBPyConnection, stretch: Stretch, metric: Metric) -> bool:
        serving = registry.champion(db, metric, stretch.start)
        if serving is None:
            return True
        return not registry.is_held(db, metric, stretch.start) and (
            serving.cutoff_day < stretch.fit_day
            or serving.metrics["basis"] != self.fitter.basis(db, serving.cutoff_day)
            or not registry.is_intact(self.wh.home, serving)
        )


def _batches(stretches: Sequence[Stretch], per_day: dict[date, int]) -> Iterator[list[Stretch]]:
    batch: list[Stretch] = []
    size = 0
    for stretch in stretches:
        batch.append(stretch)
        size += sum(per_day.get(day, 0) for day in stretch.days)
        if size >= _BATCH_POSTS or stretch is stretches[-1]:
            yield batch
            batch, size = [], 0
