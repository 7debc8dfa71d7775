"""The headlines that weighed most in a forecast."""

import numpy as np
import pandas as pd

from models.forecast.forecaster import Forecaster
from models.forecast.panel import Panel

TESTED = 5  # stories a ticker
SHARED = ("market_", "peer_")


def drivers(model: Forecaster, panel: Panel) -> pd.DataFrame:
    """For the last day: ticker, text_id, and the forecast less what it is without that story.

    One story of every ticker is taken out at a time, so inputs that read other tickers' news are
    held as they were. A weight is therefore the story's effect on its own ticker.
    """
    panel, start = model.recent(panel, len(panel.days) - 1)
    stories, today = panel.stories, np.flatnonzero(panel.stories.day == start)
    found = pd.DataFrame(
        {
            "ticker": np.array(panel.tickers)[stories.ticker[today]],
            "text_id": panel.texts.ids[stories.text[today]],
            "weight": np.nan,
        }
    )
    if not model.variants or not len(today):
        return found.dropna()
    salience = sum(variant.salience(panel.keeping(today)) for variant in model.variants.values())
    rank = pd.Series(salience).groupby(found["ticker"]).rank(method="first", ascending=False)
    columns = model.columns(panel, start)
    shared = {name: values for name, values in columns.items() if name.startswith(SHARED)}
    whole = model.from_columns(panel, columns, start)[0]
    for place in range(1, min(TESTED, int(rank.max())) + 1):
        taken = today[rank == place]
        without = panel.keeping(np.delete(np.arange(len(stories)), taken))
        change = (
            whole - model.from_columns(without, model.columns(without, start) | shared, start)[0]
        )
        found.loc[rank == place, "weight"] = change[stories.ticker[taken]]
    return found.dropna()
