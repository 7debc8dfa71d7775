"""Ridge regression on the day's own inputs."""

import numpy as np

from models.forecast.learners.base import Learner
from models.forecast.panel import Array

PENALTIES = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)  # for each training row
BLOCKS = 5


class Ridge(Learner):
    """The penalty is the one that does best on held-out blocks of days."""

    def fit(self, inputs: Array, wanted: Array, text: object = None) -> None:
        labelled = np.isfinite(wanted)
        mean = wanted[labelled].mean()
        grams, moments = [], []
        for days in np.array_split(np.flatnonzero(labelled.any(axis=1)), BLOCKS):
            rows = inputs[days][labelled[days]].astype(np.float64)
            grams.append(rows.T @ rows)
            moments.append(rows.T @ (wanted[days][labelled[days]] - mean))
        gram, moment = np.sum(grams, axis=0), np.sum(moments, axis=0)
        penalties = np.array(PENALTIES) * labelled.sum()

        errors = np.zeros(len(penalties))
        for held_gram, held_moment in zip(grams, moments, strict=True):
            tried = _solutions(gram - held_gram, moment - held_moment, penalties)
            errors += ((held_gram @ tried - 2 * held_moment[:, None]) * tried).sum(axis=0)
        best = int(errors.argmin())
        weights = _solutions(gram, moment, penalties)[:, best]
        self.state = {"weights": weights, "mean": np.array([mean])}
        self.metrics = {"penalty": PENALTIES[best], "parameters": len(weights) + 1}

    def predict(self, inputs: Array, start: int, text: object = None) -> Array:
        forecasts: Array = inputs[start:] @ self.state["weights"] + self.state["mean"]
        return forecasts


def _solutions(gram: Array, moment: Array, penalties: Array) -> Array:
    values, axes = np.linalg.eigh(gram)
    solutions: Array = axes @ ((axes.T @ moment)[:, None] / (values[:, None] + penalties))
    return solutions
