"""Daily mean vectors through a Siamese network, which is then frozen."""

from typing import Any

import numpy as np

from models.forecast.features import Columns, moves
from models.forecast.grids import lag
from models.forecast.labels import labels
from models.forecast.panel import Array, Panel
from models.forecast.state import State
from models.forecast.targets import units
from models.forecast.variants.base import CARRY_DAYS, Variant, carried_forward

EARLIER_SHARE = 0.4  # of the days with news; the forecaster reads the network only after them
PURGE = 2


def project(state: State, vectors: Array) -> Array:
    """The network's forward pass. The `siamese_embeddings` view does the same in SQL."""
    hidden = np.maximum(vectors @ state["hidden.weight"].T + state["hidden.bias"], 0)
    projected: Array = hidden @ state["output.weight"].T + state["output.bias"]
    return projected


class Siamese(Variant):
    """As in the paper: 64 inputs, from bins of the return around the day of the news.

    The network is fitted on an earlier block of days. Its vectors for those days would carry
    their labels, so the forecaster is trained with them unknown.
    """

    memory = CARRY_DAYS
    edges: tuple[float, ...] = (1 / 3, 2 / 3)
    schedule: dict[str, Any] = {"rate": 1e-4, "batch": 64, "epochs": 15}  # noqa: RUF012

    def label(self, known: Panel) -> Array:
        # The stories of row D are the paper's day t = D - 1, labelled close[t-1] to open[t+1].
        move = moves(known)
        return np.asarray(np.expm1(lag(move.daily) + move.gap))

    def daily_vectors(self, panel: Panel) -> tuple[Array, Array]:
        return panel.mean_vectors()

    def inputs(self, panel: Panel, cells: Array, projected: Array) -> Columns:
        return {"siamese": carried_forward(panel, cells, projected)[0]}

    def fit(self, known: Panel) -> Columns:
        from models.forecast.contrastive import fit_siamese

        cells, vectors = self.daily_vectors(known)
        day, label = cells // len(known.tickers), self.label(known).ravel()[cells]
        split = np.quantile(np.unique(day), EARLIER_SHARE) if len(day) else 0
        earlier, later = day <= split, day > split + PURGE + self.training.horizon
        self.state, self.metrics = known.once(
            (type(self), label.tobytes(), self.training),
            lambda: fit_siamese(
                (vectors[earlier], label[earlier]),
                (vectors[later], label[later]),
                self.edges,
                seed=self.training.seed,
                **self.schedule,
            ),
        )
        self.metrics = self.metrics | {"fitted_through": str(known.days[int(split)])}
        return self.inputs(known, cells[later], project(self.state, vectors[later]))

    def transform(self, panel: Panel) -> Columns:
        cells, vectors = self.daily_vectors(panel)
        return self.inputs(panel, cells, project(self.state, vectors))


class MedianSiamese(Siamese):
    edges = (0.5,)


class QuartileSiamese(Siamese):
    edges = (0.25, 0.75)


class SiameseScore(Siamese):
    """One input: where the day's news lies between the target's own lowest and highest bins."""

    memory = 0
    edges = (0.25, 0.75)
    schedule = {"rate": 1e-3, "batch": 128, "epochs": 2}  # noqa: RUF012

    def label(self, known: Panel) -> Array:
        horizon = self.training.horizon
        learned = units(known, self.target, horizon).learned(labels(known, self.target, horizon))
        return moves(known).relative(learned)

    def daily_vectors(self, panel: Panel) -> tuple[Array, Array]:
        weights = np.where(panel.overnight, 1.0, 0.1)
        return panel.once(SiameseScore, lambda: panel.mean_vectors(weights))

    def inputs(self, panel: Panel, cells: Array, projected: Array) -> Columns:
        score = np.full(panel.shape, np.nan)
        score.flat[cells] = projected @ self.state["axis"]
        return {"siamese_score": score}
