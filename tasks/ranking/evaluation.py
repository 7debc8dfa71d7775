"""The report that sets all rankers side by side, on posts that came after they were fitted."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from models.erai.evaluation import Estimate, Jury, equal_footing
from models.erai.formulas import METRICS, RANKERS, TEXT_FEATURES, Metric
from tasks.moment import Moment
from tasks.ranking.rank import lacks_on
from tasks.ranking.settings import RankingSettings
from tasks.reports.pages import number, write_page
from tasks.step import Outcome
from warehouse.queries import sql
from warehouse.store import Warehouse

TEXT_ONLY = "default, text only"
_ROWS = ("default", TEXT_ONLY, *RANKERS[1:])
_FEWEST_POSTS = 20
# Below this many stock-periods a bootstrap interval is too narrow to base a verdict on.
_FEWEST_CLUSTERS = 20

# By ranker, then by column title.
Table = dict[str, dict[str, Estimate]]


@dataclass(frozen=True)
class Evaluation:
    posts: pd.DataFrame
    clusters: int
    overall: Table
    held_equal: Table
    on_pairs: dict[str, Table]


def evaluate_rankers(
    wh: Warehouse, settings: RankingSettings, moment: Moment, since: date | None = None
) -> Outcome:
    """Writes reports/ranking.html from the stored scores of posts from `since` on."""
    known = {"since": since or date.min, "day": moment.day, "text_features": list(TEXT_FEATURES)}
    with wh.read() as db:
        judged = {
            m: db.execute(sql(__file__, "judged"), known | {"metric": m}).df() for m in METRICS
        }
        answers = db.execute("FROM pair_answers").df()
        lacks = lacks_on(db, judged["mpp"]["day"].drop_duplicates().dt.date.tolist())
        statuses = db.execute(
            "SELECT status, count(*) AS posts FROM post_status WHERE day BETWEEN ? AND ? "
            "GROUP BY status ORDER BY posts DESC, status",
            [known["since"], moment.day],
        ).df()
    if len(judged["mpp"]) < _FEWEST_POSTS:
        return Outcome(
            f"No report yet: {len(judged['mpp'])} scored posts have an outcome, and it takes "
            f"{_FEWEST_POSTS}. An outcome needs {settings.window} trading days of prices.",
            tables={"posts": statuses},
        )
    found = evaluate(judged, answers, settings.window)
    verdicts = _verdicts(found)
    path = wh.home.reports / "ranking.html"
    write_page(
        path,
        Path(__file__).parent / "report.html",
        found=found,
        verdicts=verdicts,
        lacks=lacks,
        statuses=statuses,
        window=settings.window,
    )
    return Outcome(
        f"Judged {len(found.posts):,} posts in {found.clusters:,} stock-periods. Report: {path}",
        tables={
            "rankers on later posts": _plain(found.overall),
            "with stance and volatility held equal": _plain(found.held_equal),
        },
        notes=verdicts,
    )


def evaluate(judged: dict[Metric, pd.DataFrame], answers: pd.DataFrame, window: int) -> Evaluation:
    """`judged` holds the same posts for each metric, as judged.sql gives them."""
    posts = judged["mpp"]
    period = ((posts["ordinal"] - posts["ordinal"].min()) // window).to_numpy()
    cluster = posts.groupby(["ticker", period]).ngroup().to_numpy()
    footing = equal_footing(posts["side"].to_numpy(), posts["volatility"].to_numpy(), period)
    found = Evaluation(posts, int(cluster.max()) + 1, {}, {}, {})
    for metric, frame in judged.items():
        top, pairs = f"top-tenth {metric.upper()}", f"{metric.upper()} pairs"
        for table, stratum in ((found.held_equal, footing), (found.overall, 0 * footing)):
            jury = Jury(frame["outcome"].to_numpy(), cluster, stratum)
            for ranker in _ROWS:
                score = frame[ranker].to_numpy()
                row = table.setdefault(ranker, {})
                row[top], row[pairs] = jury.top_tenth(score), jury.accuracy(score)
            chance = {top: jury.mean(), pairs: jury.accuracy(np.zeros(len(frame)))}
            table.setdefault("all posts", {}).update(chance)
        for model, answered in answers.groupby("model"):
            for name, cells in _on_pairs(jury, frame, metric, str(model), answered).items():
                found.on_pairs.setdefault(f"{model}", {}).setdefault(name, {}).update(cells)
    return found


def _on_pairs(
    jury: Jury, posts: pd.DataFrame, metric: Metric, model: str, answers: pd.DataFrame
) -> Table:
    """A pairwise model and the rankers, on the pairs that it was asked. An abstention is wrong."""
    keys = pd.MultiIndex.from_frame(posts[["post_id", "ticker"]])
    first, second = (
        keys.get_indexer(pd.MultiIndex.from_frame(answers[[f"post_id{n}", f"ticker{n}"]]))
        for n in (1, 2)
    )
    known = (first >= 0) & (second >= 0)
    if not known.any():
        return {}
    first, second = first[known], second[known]
    said = answers[f"{metric}_prediction"].to_numpy(dtype=float, na_value=np.nan)[known]
    better = np.sign(jury.outcome[first] - jury.outcome[second])
    credits = {model: (said == (better > 0 if metric == "mpp" else better < 0)).astype(float)}
    for ranker in _ROWS:
        score = posts[ranker].to_numpy()
        credits[ranker] = (1 + np.sign(score[first] - score[second]) * better) / 2
    credits[f"{model} abstained on"] = np.isnan(said).astype(float)
    title = f"{metric.upper()}, {known.sum():,} pairs"
    return {name: {title: jury.share_of_pairs(c, first, second)} for name, c in credits.items()}


def _verdicts(found: Evaluation) -> list[str]:
    if found.clusters < _FEWEST_CLUSTERS:
        return [f"{found.clusters} stock-periods are too few to tell the rankers apart."]
    return [
        "Against the stance-and-volatility rule, the default ranker is "
        + _standing(found.overall, "default", "rule"),
        "With stance and volatility held equal, what it reads in the text is, against chance, "
        + _standing(found.held_equal, TEXT_ONLY, "all posts"),
    ]


def _standing(table: Table, ranker: str, rival: str) -> str:
    """In words, the measures on which the paired interval leaves out zero."""
    sides: dict[str, list[str]] = {"better": [], "worse": [], "not clearly different": []}
    for title, estimate in table[ranker].items():
        low, high = (estimate - table[rival][title]).interval
        sides["better" if low > 0 else "worse" if high < 0 else "not clearly different"].append(
            title
        )
    if len(sides["not clearly different"]) == len(table[ranker]):
        return "not clearly different on any measure."
    return "; ".join(f"{side} on {', '.join(on)}" for side, on in sides.items() if on) + "."


def _plain(table: Table) -> pd.DataFrame:
    def cell(estimate: Estimate) -> str:
        low, high = (number(100 * bound, ".1f") for bound in estimate.interval)
        return f"{number(estimate.value, '.1%')} ({low}, {high})"

    rows = [{"ranker": name} | {k: cell(v) for k, v in row.items()} for name, row in table.items()]
    return pd.DataFrame(rows)
