"""The interface of a text variant."""

from typing import TYPE_CHECKING

import numpy as np

from models.forecast.features import Columns
from models.forecast.grids import latest_row
from models.forecast.panel import Array, Panel
from models.forecast.recipe import Training
from models.forecast.state import State

if TYPE_CHECKING:
    from models.forecast.learners.networks import TextNetwork

CARRY_DAYS = 60


class Variant:
    """Turns stories into inputs for a learner. As it stands, it is the variant `none`."""

    memory = 0  # earlier days whose stories a day's inputs may read

    def __init__(self, target: str, training: Training) -> None:
        self.target = target
        self.training = training
        self.state: State = {}
        self.metrics: dict[str, object] = {}

    def fit(self, known: Panel) -> Columns:
        """Fit `state`, and return training inputs that do not carry their own labels."""
        return self.transform(known)

    def transform(self, panel: Panel) -> Columns:
        """Inputs, each [days, tickers] or [days, tickers, width]. NaN is unknown.

        A name that starts with `market_` or `peer_` also reads other tickers' stories.
        """
        return {}

    def network(self, panel: Panel) -> "TextNetwork | None":
        """The part, if any, that is trained together with a neural learner."""
        return None

    def salience(self, panel: Panel) -> Array:
        """Which stories are worth testing as drivers of a forecast; by default, the newest."""
        salience: Array = 1e-6 / (1 + panel.from_newest)
        return salience


def carried_forward(panel: Panel, cells: Array, values: Array) -> tuple[Array, Array]:
    """The `cells`' values on the grid, each standing until newer news, and their age in days."""
    position = np.full(panel.shape, -1)
    position.flat[cells] = np.arange(len(cells))
    row = latest_row(position >= 0)
    age = np.arange(len(row))[:, None] - row
    source = np.take_along_axis(position, np.maximum(row, 0), axis=0)
    unknown = np.full((1, *values.shape[1:]), np.nan, values.dtype)
    return np.concatenate([values, unknown])[np.where(age <= CARRY_DAYS, source, -1)], age
