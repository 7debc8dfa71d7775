"""The control: as many inputs as the raw variant, and nothing to learn from them."""

from dataclasses import replace

import numpy as np

from models.forecast.features import Columns
from models.forecast.panel import Panel
from models.forecast.variants.raw import Raw

DRAWN_FROM_DAYS = 20


class Shuffled(Raw):
    """Raw vectors, with each text swapped for a random one of any ticker from the days before.

    Shuffling the whole history would hand some days the texts of their future.
    """

    memory = Raw.memory + DRAWN_FROM_DAYS

    def transform(self, panel: Panel) -> Columns:
        day, text = panel.stories.day, np.full(len(panel.stories), -1)
        for row in np.unique(day):
            earliest, first, last = np.searchsorted(day, [row - DRAWN_FROM_DAYS, row, row + 1])
            if earliest < first:
                rng = np.random.default_rng(
                    [self.training.seed, panel.days[row].item().toordinal()]
                )
                text[first:last] = rng.choice(panel.stories.text[earliest:first], last - first)
        swapped = replace(panel, stories=replace(panel.stories, text=text)[text >= 0])
        return {"shuffled_vector": super().transform(swapped)["vector"]}
