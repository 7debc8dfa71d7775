"""The default ranker's weights: the prior, moved as far as the matured outcomes justify.

A year of posts holds few independent outcomes: posts on one stock share a price path, and all
stocks share the market's. An ordinary regression learns the last quarter's direction and fails in
the next. So features are compared only among posts of one stance and week, a stock's month counts
once however many posts it drew, and the stance's own weight moves with the number of windows seen.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel

from models.erai.corpus import Floats
from models.erai.formulas import TEXT_FEATURES, Metric, Weights, direction, prior_weights

_FIXED = ("side", "unpriced", "copy")
# What the prior is worth: in stock-months for a feature, in whole windows for the stance.
_POST_PENALTY = 200.0
_STOCK_PENALTY = 1000.0
_SIDE_WINDOWS = 12.0
_COMPONENTS = 8
_COMPONENT_SAMPLE = 4000
_OUTCOME_FLOOR = 0.02


class Projection(BaseModel):
    """What a post's vector adds to its score."""

    direction: list[float]
    offset: float

    def apply(self, vectors: NDArray[np.floating]) -> Floats:
        return np.asarray(vectors @ np.array(self.direction) + self.offset)


@dataclass(frozen=True)
class Components:
    """The vectors' main principal axes, and each vector's place along them."""

    centre: Floats
    axes: Floats
    scores: Floats

    @classmethod
    def of(cls, vectors: NDArray[np.floating]) -> Self:
        from sklearn.utils.extmath import randomized_svd

        sample = vectors[:: -(-len(vectors) // _COMPONENT_SAMPLE)].astype(float)
        centre = sample.mean(axis=0)
        _, sizes, axes = randomized_svd(sample - centre, _COMPONENTS, n_iter=3, random_state=0)
        axes = axes[sizes > 1e-6].T
        return cls(centre, axes, vectors @ axes - centre @ axes)


def log_outcome(outcome: Floats, metric: Metric) -> Floats:
    """The outcome on a log scale, in the same order."""
    return np.asarray(direction(metric) * np.log(np.abs(outcome) + _OUTCOME_FLOOR))


def learn(
    features: pd.DataFrame,
    components: Components,
    outcomes: pd.DataFrame,
    metric: Metric,
    window: int,
) -> tuple[Weights, Projection]:
    """`outcomes` has `ticker`, `ordinal` (of the entry day) and the metric, one row a post."""
    prior = prior_weights(metric)
    features = features[list(prior)].fillna(0)
    side, ordinal = features["side"].to_numpy(), outcomes["ordinal"].to_numpy()
    target = log_outcome(outcomes[metric].to_numpy(dtype=float), metric)
    residual = target - features.to_numpy(dtype=float) @ np.array(list(prior.values()))
    stock_month = _groups(outcomes["ticker"].to_numpy(), side, ordinal // 21)
    weight = 1 / np.bincount(stock_month)[stock_month]

    names = [name for name in prior if name not in _FIXED]
    centre, axes = components.centre, components.axes
    design = np.column_stack([features[names].to_numpy(dtype=float), components.scores])
    per_post = [name in (*TEXT_FEATURES, "author_record") for name in names]
    penalty = np.where([*per_post, *[True] * axes.shape[1]], _POST_PENALTY, _STOCK_PENALTY)
    change = _ridge_within(design, residual, weight, _groups(side, ordinal // 5), penalty)

    weights = prior | {name: prior[name] + change[i] for i, name in enumerate(names)}
    windows = (np.ptp(ordinal) + 1) / window
    edge = _side_edge(side, residual - design @ change, weight)
    weights["side"] += edge * windows / (windows + _SIDE_WINDOWS)
    along = axes @ change[len(names) :]
    projection = Projection(direction=along.tolist(), offset=-float(centre @ along))
    return {name: round(float(w), 6) for name, w in weights.items()} | {"vector": 1}, projection


def _groups(*keys: NDArray[np.generic]) -> NDArray[np.int64]:
    frame = pd.DataFrame(dict(enumerate(keys)))
    return np.asarray(frame.groupby(list(frame.columns)).ngroup())


def _ridge_within(
    design: Floats, target: Floats, weight: Floats, group: NDArray[np.int64], penalty: Floats
) -> Floats:
    """Weighted ridge on standardised columns, with an intercept for each group."""
    spread = design.std(axis=0)
    spread[spread < 1e-9] = np.inf
    table = np.column_stack([design / spread, target])
    sums = pd.DataFrame(table * weight[:, None]).groupby(group).sum().to_numpy()
    table -= (sums / np.bincount(group, weight)[:, None])[group]
    moments = table.T @ (table * weight[:, None])
    return np.asarray(
        np.linalg.solve(moments[:-1, :-1] + np.diag(penalty), moments[:-1, -1]) / spread
    )


def _side_edge(side: Floats, residual: Floats, weight: Floats) -> float:
    """Half of what bullish posts gained over bearish ones; 0 if only one stance was seen."""
    bulls, bears = side > 0, side < 0
    if not bulls.any() or not bears.any():
        return 0.0
    gained, lost = (np.average(residual[rows], weights=weight[rows]) for rows in (bulls, bears))
    return float(gained - lost) / 2
