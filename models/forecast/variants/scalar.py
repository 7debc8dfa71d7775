"""The paper's scalar sentiment."""

import numpy as np

from models.errors import UserError
from models.forecast.features import Columns
from models.forecast.panel import Panel
from models.forecast.variants.base import CARRY_DAYS, Variant, carried_forward

NEUTRAL = 3.0
DECAY = 0.03  # a trading day


class Scalar(Variant):
    """The day's mean sentiment, from 1 to 5. With no news it decays towards neutral."""

    memory = CARRY_DAYS

    def transform(self, panel: Panel) -> Columns:
        sentiment = panel.texts.sentiment[panel.stories.text]
        if np.isnan(sentiment).any():
            raise UserError(
                f"The scalar variant reads sentiment, and the encoder {panel.texts.encoder} has no "
                "sentiment head. Choose another model, or an encoder such as ProsusAI/finbert."
            )
        cells, row = np.unique(panel.cell, return_inverse=True)
        latest, age = carried_forward(panel, cells, np.bincount(row, sentiment) / np.bincount(row))
        return {"sentiment": NEUTRAL + np.nan_to_num(latest - NEUTRAL) * np.exp(-DECAY * age)}
