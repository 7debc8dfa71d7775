"""The ranking step: outcomes for the posts that have matured, scores for those that have none."""

from collections import defaultdict
from datetime import date

from duckdb import DuckDBPyConnection

from models.errors import UserError
from tasks.moment import Moment
from tasks.pool import Pool
from tasks.ranking.outcomes import update_outcomes
from tasks.ranking.schedule import stretches
from tasks.ranking.settings import RankingSettings
from tasks.step import Outcome
from warehouse import registry
from warehouse.queries import sql
from warehouse.store import Warehouse

_STANCELESS = (
    "SELECT post_id, ticker, text, translation FROM posts ANTI JOIN post_stances "
    "USING (post_id, ticker) WHERE stance IS NULL AND published_at <= ?"
)


def rank_posts(
    wh: Warehouse,
    settings: RankingSettings,
    encoder: str,
    moment: Moment,
    since: date | None = None,
    *,
    pool: Pool | None = None,
) -> Outcome:
    """Scores each post on what was known at the cutoff of its own day, fitting rankers on the way.

    With no `since` it takes the posts that have no score yet, and with one, all from that day on.
    """
    matured = update_outcomes(wh, settings.window, moment.day, since)
    with wh.read() as db:
        counting = f"SELECT day, count(*) FROM ({sql(__file__, 'unscored')}) GROUP BY day"
        known = {"known_at": moment.known_at, "since": since}
        per_day: dict[date, int] = dict(db.execute(counting, known).fetchall())
        due = stretches(db, sorted(per_day), moment, settings.refit_days) if per_day else []
    outcome = Outcome("")
    fitted = ""
    if due:
        from tasks.ranking.scoring import forget_orphans, infer_stances
        from tasks.ranking.walk import Walk

        walk = Walk(wh, settings, encoder, moment, pool)
        walk.score(due, per_day, since)
        forget_orphans(wh)
        with wh.read() as db:
            serving = registry.champion(db, "mpp", moment.day)
            stanceless = db.execute(_STANCELESS, [moment.known_at]).df()
            outcome.notes = [*dict.fromkeys(walk.measurer.notes), *lacks_on(db, list(per_day))]
        if len(stanceless) and serving and serving.metrics["infers_stance"]:
            infer_stances(walk.measurer, stanceless, serving)
        matured += update_outcomes(wh, settings.window, moment.day, since)
        outcome.problems = walk.fitter.problems
        if walk.fitter.fits:
            fitted = f", fitting the rankers at {walk.fitter.fits} of their cutoffs"
        if serving and serving.note:
            outcome.notes.append(f"The default ranker is unsupervised. {serving.note}")
    scored = f"Scored {sum(per_day.values()):,} posts{fitted}" if due else "No posts to score"
    outcome.summary = f"{scored}; {matured:,} new outcomes."
    with wh.read() as db:
        outcome.tables["top posts"] = db.execute(sql(__file__, "top"), [moment.day]).df()
    return outcome


def encoders_read(wh: Warehouse, since: date | None, moment: Moment) -> list[str]:
    """The encoders of rankers that a rollback holds in place, which are not refitted."""
    if since and since > moment.day:
        raise UserError(f"--from {since} is after {moment.day}, the day of this run.")
    with wh.read() as db:
        held = db.execute(
            "SELECT DISTINCT encoder FROM models JOIN promotions USING (model_id, target) "
            "WHERE target IN ('mpp', 'ml') AND action = 'rollback' AND encoder IS NOT NULL"
        )
        return [encoder for (encoder,) in held.fetchall()]


def lacks_on(db: DuckDBPyConnection, days: list[date]) -> list[str]:
    """What each ranker went without, for all or some of the posts of `days`."""
    if not days:
        return []
    missing = defaultdict(list)
    for ranker, part, posts, everyone in db.execute(sql(__file__, "lacks"), [days]).fetchall():
        missing[ranker].append(part if everyone else f"{part} (for {posts:,} posts)")
    return [f"{ranker} lacks: {', '.join(parts)}." for ranker, parts in missing.items()]
