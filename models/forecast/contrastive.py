"""Training and judging the Siamese network."""

from collections import OrderedDict

import numpy as np
import torch
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score, roc_curve
from torch import nn

from models.errors import UserError
from models.forecast.learners.loop import optimise, seeded, weights_of
from models.forecast.panel import Array
from models.forecast.scaling import fit_scaler
from models.forecast.state import State
from models.forecast.variants.siamese import project

HIDDEN, WIDTH, MARGIN = 256, 64, 1.0
CONTAMINATION = 0.05
FEWEST_EXAMPLES = 20
FEWEST_STEPS, MOST_STEPS = 50, 3000
JUDGED_PAIRS = 20_000


def contrastive_loss(distance: torch.Tensor, same: torch.Tensor) -> torch.Tensor:
    apart = (MARGIN - distance).clamp(min=0)
    return (0.5 * (same * distance**2 + (1 - same) * apart**2)).mean()


def draw_pairs(bins: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Rows of two different examples, and whether they share a bin, as half of the pairs do."""
    left, right = rng.integers(len(bins), size=(2, 8 * count))
    same = bins[left] == bins[right]
    kinds = [np.flatnonzero((same == wanted) & (left != right)) for wanted in (True, False)]
    chosen = np.concatenate([rows[: count // 2] for rows in kinds])
    return left[chosen], right[chosen], same[chosen]


def inliers(label: Array, seed: int) -> Array:
    forest = IsolationForest(n_estimators=50, contamination=CONTAMINATION, random_state=seed)
    kept: Array = forest.fit_predict(label[:, None]) > 0
    return kept


def fit_siamese(
    earlier: tuple[Array, Array],
    later: tuple[Array, Array],
    quantiles: tuple[float, ...],
    *,
    seed: int,
    rate: float,
    batch: int,
    epochs: int,
) -> tuple[State, dict[str, object]]:
    """Fit on the `earlier` vectors and labels, and judge on pairs of the `later` ones."""
    vectors, label = (values[np.isfinite(earlier[1])] for values in earlier)
    if len(label) < FEWEST_EXAMPLES:
        raise UserError(
            f"The Siamese network has {len(label)} labelled days of news to learn from, and needs "
            f"{FEWEST_EXAMPLES}. Import more news, or choose a model without it."
        )
    kept = inliers(label, seed)
    vectors, label = vectors[kept], label[kept]
    edges = np.quantile(label, quantiles)
    bins = np.digitize(label, edges)
    scaler = fit_scaler(vectors)
    rng = np.random.default_rng(seed)

    with seeded(seed) as device:
        layers = OrderedDict(
            hidden=nn.Linear(vectors.shape[1], HIDDEN),
            relu=nn.ReLU(),
            output=nn.Linear(HIDDEN, WIDTH),
        )
        network = nn.Sequential(layers).to(device)
        # At half the usual spread, untrained pairs start about one margin apart.
        gain = scaler["gain"] / 2
        inputs = torch.from_numpy((vectors - scaler["centre"]) * gain).to(device)

        def loss() -> torch.Tensor:
            left, right, same = (
                torch.from_numpy(x).to(device) for x in draw_pairs(bins, batch, rng)
            )
            one, other = network(inputs[torch.cat([left, right])]).chunk(2)
            return contrastive_loss(nn.functional.pairwise_distance(one, other), same.float())

        steps = int(np.clip(epochs * len(label) // batch, FEWEST_STEPS, MOST_STEPS))
        optimise(network, loss, steps=steps, rate=rate, decay=0.0)

    state = weights_of(network)
    state["hidden.weight"] = state["hidden.weight"] * gain
    state["hidden.bias"] = state["hidden.bias"] - state["hidden.weight"] @ scaler["centre"]
    projected = project(state, vectors)
    state["axis"] = (bins - bins.mean()).astype(np.float32) @ projected / len(bins)

    vectors, label = (values[np.isfinite(later[1])] for values in later)
    metrics = judge_pairs(project(state, vectors), np.digitize(label, edges), rng)
    return state, metrics | {"bin_edges": edges.tolist(), "outliers": int((~kept).sum())}


def judge_pairs(projected: Array, bins: Array, rng: np.random.Generator) -> dict[str, object]:
    """Pair ROC AUC, and the confusion matrix at the distance that maximises Youden's J."""
    if len(np.unique(bins)) < 2 or len(bins) < FEWEST_EXAMPLES:
        return {}
    left, right, same = draw_pairs(bins, JUDGED_PAIRS, rng)
    closeness = -np.linalg.norm(projected[left] - projected[right], axis=1)
    false_rate, true_rate, thresholds = roc_curve(same, closeness)
    threshold = thresholds[1 + np.argmax((true_rate - false_rate)[1:])]
    called = closeness >= threshold
    return {
        "pair_auc": float(roc_auc_score(same, closeness)),
        "threshold": float(-threshold),
        "same_called_same": int((same & called).sum()),
        "same_called_different": int((same & ~called).sum()),
        "different_called_same": int((~same & called).sum()),
        "different_called_different": int((~same & ~called).sum()),
    }
