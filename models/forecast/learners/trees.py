"""LightGBM on the day's own inputs."""

import lightgbm
import numpy as np

from models.forecast.learners.base import Learner
from models.forecast.learners.ridge import Ridge
from models.forecast.panel import Array
from models.forecast.state import nest, part

TREES = 100
PARAMETERS = {
    "learning_rate": 0.06,
    "num_leaves": 15,
    "min_data_in_leaf": 200,
    "feature_fraction": 0.4,
    "extra_trees": True,
    "lambda_l2": 50,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,  # tables this narrow gain nothing from more, and lose on a busy host
    "verbose": -1,
}


class Trees(Learner):
    """Randomised trees, boosted from a ridge fit. Most of the signal is linear, and weak."""

    def fit(self, inputs: Array, wanted: Array, text: object = None) -> None:
        linear = Ridge(self.training)
        linear.fit(inputs, wanted)
        labelled, left = np.isfinite(wanted), wanted - linear.predict(inputs, 0)
        parameters = PARAMETERS | {"seed": self.training.seed}
        rows = lightgbm.Dataset(inputs[labelled], left[labelled], params=parameters)
        model = lightgbm.train(parameters, rows, TREES)
        self.state = {"trees": np.array(model.model_to_string()), **nest("linear", linear.state)}
        self.metrics = {"trees": model.num_trees()}

    def predict(self, inputs: Array, start: int, text: object = None) -> Array:
        linear = Ridge(self.training)
        linear.state = part("linear", self.state)
        model = lightgbm.Booster(model_str=str(self.state["trees"]))
        rows = inputs[start:].reshape(-1, inputs.shape[-1])
        boost = np.reshape(model.predict(rows, num_threads=1), inputs[start:].shape[:2])
        forecasts: Array = linear.predict(inputs, start) + boost
        return forecasts
