"""Ridge scores of each cell's stories, from their phrases and from their vectors."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from models.forecast.features import Columns
from models.forecast.panel import Array, Panel
from models.forecast.reading.crossfit import cross_fit
from models.forecast.reading.heads import HEADS, MARKET_HEADS, market_labels, story_labels
from models.forecast.reading.phrases import Phrases, find_names, read_phrases
from models.forecast.scaling import fit_scaler, standardise
from models.forecast.state import State

PENALTIES = {"words": 150.0, "vectors": 10_000.0, "market": 0.2}
FEWEST_USES = 8
MARKET_FADE_HOURS = 4

Scorer = Callable[[str, Array | sparse.csr_array, Array], Array]


def fit_scores(known: Panel) -> tuple[State, Columns]:
    """The fitted state, and cross-fitted scores of the training days."""
    state = find_names(known)
    phrases = read_phrases(known, state["named"], state["names"])
    uses = np.bincount(phrases.counts.indices)
    state["phrases"] = np.flatnonzero(uses >= FEWEST_USES).astype(np.int32)
    state["rarity"] = np.log1p(len(known.stories) / uses[state["phrases"]]).astype(np.float32)
    sample = known.stories.text[:: len(known.stories) // 10_000 + 1]
    state |= fit_scaler(known.texts.vectors[sample].astype(np.float32))
    by_group, by_day = story_labels(known), market_labels(known)

    def fit(source: str, rows: Array | sparse.csr_array, places: Array) -> Array:
        wanted = (by_day if source == "market" else by_group)[places]
        day = places if source == "market" else places // (2 * len(known.tickers))
        state[source], scores = cross_fit(rows, wanted, day, PENALTIES[source])
        return scores

    return state, _scores(known, phrases, state, fit)


def apply_scores(panel: Panel, state: State) -> Columns:
    phrases = read_phrases(panel, state["named"], state["names"])
    return _scores(panel, phrases, state, lambda source, rows, _: rows @ state[source])


def story_scores(panel: Panel, state: State, head: str) -> Array:
    """What each story's words add to a head."""
    phrases = read_phrases(panel, state["named"], state["names"])
    counts = phrases.counts[:, state["phrases"]]
    scores: Array = phrases.weight * (counts @ state["words"][:, HEADS.index(head)])
    return scores


def _scores(panel: Panel, phrases: Phrases, state: State, score: Scorer) -> Columns:
    counts, weight, night = phrases.counts[:, state["phrases"]], phrases.weight, panel.overnight
    groups, row = np.unique(2 * panel.cell + night, return_inverse=True)
    total = np.bincount(row, weight)
    # Between a sum and a mean: ten stories say more than one, but not ten times more.
    damping = 1 / np.sqrt(total + 0.5)
    bags = _pool(weight * damping[row], row, len(groups)) @ counts
    means = np.zeros((len(groups), panel.texts.vectors.shape[1]), np.float32)
    for overnight in (False, True):
        pooled = panel.mean_vectors(weight * (night == overnight))[1]
        means[groups % 2 == overnight] = standardise(pooled, state["centre"], state["gain"])
    means *= (total * damping)[:, None].astype(np.float32)

    columns = {"leads": np.log1p(panel.total(phrases.leads & night))}
    for source, rows in (("words", bags), ("vectors", means)):
        grid = np.zeros((*panel.shape, 2, len(HEADS)))
        grid.reshape(-1, len(HEADS))[groups] = score(source, rows, groups)
        for index, head in enumerate(HEADS):
            columns[f"{source}_daytime_{head}"] = grid[:, :, 0, index]
            columns[f"{source}_overnight_{head}"] = grid[:, :, 1, index]

    days, row = np.unique(panel.stories.day, return_inverse=True)
    nights = _pool(night * np.exp(-phrases.age / MARKET_FADE_HOURS), row, len(days)) @ counts
    nights.data = np.log1p(nights.data) * state["rarity"][nights.indices]
    length = np.sqrt((nights * nights).sum(axis=1)) + np.float32(1e-9)
    nights.data /= np.repeat(length, np.diff(nights.indptr))
    by_day = np.zeros((len(panel.days), len(MARKET_HEADS)))
    by_day[days] = score("market", nights, days)
    for index, head in enumerate(MARKET_HEADS):
        columns[f"market_{head}"] = np.broadcast_to(by_day[:, index, None], panel.shape)
    return columns


def _pool(weights: Array, row: Array, rows: int) -> sparse.csr_array:
    """The matrix that adds each story, times its weight, into its row."""
    places = (row.astype(np.int32), np.arange(len(row), dtype=np.int32))
    return sparse.csr_array((weights.astype(np.float32), places), shape=(rows, len(row)))
