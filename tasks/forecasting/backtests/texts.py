"""The words and vectors that a backtest holds in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.forecast.panel import Panel
from models.forecast.recipe import Recipe
from tasks.forecasting.panels import with_texts
from tasks.forecasting.settings import ForecastSettings
from warehouse.store import Warehouse


@dataclass
class TextWindow:
    """All of `panel`'s texts if one fit may read them all, and otherwise one fold's at a time."""

    wh: Warehouse
    panel: Panel
    recipes: Sequence[Recipe]
    settings: ForecastSettings
    _held: tuple[range, Panel] | None = None

    def serving(self, fold: range) -> Panel:
        """The panel, with the texts that fitting for `fold` and forecasting it read."""
        panel, most = self.panel, self.settings.history_stories
        if len(panel.stories) <= most:
            fold = range(len(panel.days))
        if self._held is None or self._held[0] != fold:
            self._held = None  # freed before the next is read
            panel = panel.keeping(slice(np.searchsorted(panel.stories.day, fold.stop)))
            panel = panel.newest_stories(most, fold.start)
            encoder = panel.texts.encoder
            self._held = fold, with_texts(self.wh, panel, encoder, self.recipes, self.settings)
        return self._held[1]
