"""The look-ahead audit: rewrite the future, refit, and require the same past."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from models.evaluation.walk import Fit, Wanted, fit_here, forecast_fold
from models.forecast.panel import BARS, Array, Panel, Texts
from models.forecast.recipe import Training
from models.forecast.requirements import first_fit_row

# Threads and GPUs add up in any order. This allows for that and for no more.
TOLERANCE = 1e-3
# Powers of two, which rescale a price exactly.
SPLITS = (2.0, 4.0, 0.125)
DAYS_EACH_SIDE = 3


@dataclass(frozen=True)
class Audit:
    """`change` is the largest move of a forecast, in standard deviations of the forecasts."""

    change: float

    @property
    def passed(self) -> bool:
        return self.change <= TOLERANCE


def rewrite_future(panel: Panel, row: int, seed: int = 0) -> Panel:
    """Other prices and texts after the cutoff of day `row`, and a later split of every ticker."""
    rng = np.random.default_rng(seed)
    split = rng.choice(SPLITS, len(panel.tickers))
    grids = {n: getattr(panel, n) * (split if n == "volume" else 1 / split) for n in BARS}
    later = grids["open"][row:].shape
    level = np.exp(np.cumsum(rng.normal(0, 0.05, later), axis=0))
    for name in ("open", "close", "volume"):
        grids[name][row:] *= level * rng.lognormal(0, 0.03, later)
    ends = grids["open"][row:], grids["close"][row:]
    grids["high"][row:] = np.maximum(*ends) * rng.uniform(1, 1.1, later)
    grids["low"][row:] = np.minimum(*ends) / rng.uniform(1, 1.1, later)
    grids["member"] = panel.member.copy()
    grids["member"][row + 1 :] &= rng.random(grids["member"][row + 1 :].shape) < 0.9

    # Lateness is read from the clock, so a story that was filed under too early a day changes too.
    stories = panel.stories
    late = stories.published_at > panel.cutoff_at[row]
    unseen = np.ones(len(panel.texts.ids), bool)
    unseen[stories.text[~late]] = False
    text = stories.text.copy()
    text[late] = rng.permutation(text[late])
    kept = ~late | (rng.random(len(late)) < 0.7)
    texts = _rewritten(panel.texts, unseen, rng)
    return replace(panel, stories=replace(stories, text=text)[kept], texts=texts, **grids)


def _rewritten(texts: Texts, unseen: Array, rng: np.random.Generator) -> Texts:
    words, vectors = texts.words.copy(), texts.vectors.copy()
    if words.nnz:
        theirs = np.repeat(unseen, np.diff(words.indptr))
        words.indices[theirs] = rng.choice(words.indices, theirs.sum())
    vectors[unseen] = 1 - vectors[unseen][:, ::-1]
    sentiment = np.where(unseen, 6 - texts.sentiment, texts.sentiment)
    return replace(texts, words=words, vectors=vectors, sentiment=sentiment)


def audit(run: Callable[[Panel], list[Array]], panel: Panel, row: int) -> list[Audit]:
    """`run` fits afresh on the panel given, and returns grids of forecasts up to day `row`."""
    audits = []
    for before, after in zip(run(panel), run(rewrite_future(panel, row)), strict=True):
        same_cells = np.array_equal(np.isnan(before), np.isnan(after))
        change = np.nanmax(abs(before - after)) / (np.nanstd(before) + 1e-9)
        audits.append(Audit(float(change) if same_cells else np.inf))
    return audits


def audit_recipes(
    panel: Panel, row: int, wanted: Wanted, training: Training, fit: Fit = fit_here
) -> list[Audit]:
    """Audit a fold that ends at day `row`, and one fitted at its very cutoff that runs past it."""
    start = max(row - DAYS_EACH_SIDE, first_fit_row(panel, training.horizon))
    both = range(start, row), range(row, min(row + DAYS_EACH_SIDE, len(panel.days)))
    walk = [fold for fold in both if fold]

    def run(given: Panel) -> list[Array]:
        made = [
            forecast_fold(given, walk[: n + 1], wanted, training, fit) for n in range(len(walk))
        ]
        grids = (np.vstack([fold.forecasts for fold in each]) for each in zip(*made, strict=True))
        return [grid[: row + 1 - walk[0].start] for grid in grids]

    return audit(run, panel, row)
