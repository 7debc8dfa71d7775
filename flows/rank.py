"""Scoring posts walk-forward, and judging the rankers."""

from datetime import date

from prefect import flow

from flows.gpu import gpu_pool
from flows.runtime import start_run
from tasks.embedding.embed import embed
from tasks.embedding.vectors import current_encoder
from tasks.ranking.evaluation import evaluate_rankers
from tasks.ranking.rank import encoders_read, rank_posts


@flow(name="rank")
def rank(since: date | None = None, as_of: date | None = None) -> object:
    """Score posts, each on what was known when it was posted, and set the rankers side by side.

    Args:
        since: Score and judge the posts from this trading day on. Leave empty for all posts.
        as_of: Work as at this trading day's cutoff. Leave empty for the present.
    """
    with start_run("rank") as run:
        wh, settings, moment = run.wh, run.settings, run.moment(as_of)
        still_read = encoders_read(wh, since, moment)
        pool = gpu_pool(wh.home, settings.encoder)
        run.step("embed", embed, wh, settings.encoder, moment, still_read, pool=pool)
        encoder = current_encoder(wh, settings.encoder)
        first = since or date.min
        run.step("rank posts", rank_posts, wh, settings.ranking, encoder, moment, first, pool=pool)
        run.step("evaluate", evaluate_rankers, wh, settings.ranking, moment, since)
        run.show_tables()
    return run.state()
