"""LightGBM on the day's own inputs."""

import lightgbm
import numpy as np

from models.forecast.learners.base import Learner
from models.forecast.panel import Array

MOST_TREES, PATIENCE = 200, 25
HELD_OUT_SHARE = 0.2
PARAMETERS = {
    "learning_rate": 0.06,
    "num_leaves": 15,
    "feature_fraction": 0.4,
    "lambda_l2": 50,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


class Trees(Learner):
    """The latest days choose the number of trees, which are then grown again on every day."""

    def fit(self, inputs: Array, wanted: Array, text: object = None) -> None:
        labelled = np.isfinite(wanted)
        day = np.nonzero(labelled)[0]
        parameters = PARAMETERS | {
            "seed": self.training.seed,
            "min_data_in_leaf": int(np.clip(len(day) // 50, 10, 200)),
            "num_threads": 1,  # tables this narrow gain nothing from more, and lose on a busy host
        }
        rows = lightgbm.Dataset(inputs[labelled], wanted[labelled], params=parameters)
        split = np.quantile(day, 1 - HELD_OUT_SHARE)
        trial = lightgbm.train(
            parameters,
            rows.subset(np.flatnonzero(day < split - self.training.horizon).tolist()),
            MOST_TREES,
            valid_sets=[rows.subset(np.flatnonzero(day >= split).tolist())],
            callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
        )
        model = lightgbm.train(parameters, rows, max(trial.best_iteration, 1))
        self.state = {"trees": np.array(model.model_to_string())}
        self.metrics = {"trees": model.num_trees()}

    def predict(self, inputs: Array, start: int, text: object = None) -> Array:
        model = lightgbm.Booster(model_str=str(self.state["trees"]))
        rows = inputs[start:].reshape(-1, inputs.shape[-1])
        return np.reshape(model.predict(rows, num_threads=1), inputs[start:].shape[:2])
