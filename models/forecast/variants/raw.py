"""The paper's raw vectors."""

from models.forecast.features import Columns
from models.forecast.panel import Panel
from models.forecast.variants.base import CARRY_DAYS, Variant, carried_forward


class Raw(Variant):
    """The day's mean vector, carried forward over days with no news."""

    memory = CARRY_DAYS

    def transform(self, panel: Panel) -> Columns:
        return {"vector": carried_forward(panel, *panel.mean_vectors())[0]}
