"""The interface of a learner."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from models.forecast.panel import Array
from models.forecast.recipe import Training
from models.forecast.state import State

if TYPE_CHECKING:
    from models.forecast.learners.networks import TextNetwork


class Learner(ABC):
    """Maps standardised inputs [days, tickers, width] to one number for each day and ticker."""

    def __init__(self, training: Training) -> None:
        self.training = training
        self.state: State = {}
        self.metrics: dict[str, object] = {}

    @abstractmethod
    def fit(self, inputs: Array, wanted: Array, text: "TextNetwork | None" = None) -> None:
        """Fit `state`. `wanted` is [days, tickers], and NaN where there is nothing to learn."""

    @abstractmethod
    def predict(self, inputs: Array, start: int, text: "TextNetwork | None" = None) -> Array:
        """Forecasts for the days from row `start` on. None reads a later row than its own."""
