"""The forecasts that a model has to beat. None of them reads text."""

import numpy as np

from models.forecast.features import BAR_MEMORY, price_features
from models.forecast.grids import lag, latest_row
from models.forecast.labels import labels
from models.forecast.panel import Array, Panel
from models.forecast.targets import units


def _har_inputs(panel: Panel) -> Array:
    usual, features = units(panel, "volatility").offset, price_features(panel)
    recent = [np.where(np.isnan(x), usual, x) for x in (features["range_1"], features["range_5"])]
    return np.stack([np.ones(panel.shape), *recent, usual], axis=-1)


def fit_har(known: Panel) -> Array:
    """Least squares of the log range on its 1, 5 and 22-day means, pooled over tickers."""
    wanted = labels(known, "volatility")
    rows = np.isfinite(wanted)
    return np.linalg.lstsq(_har_inputs(known)[rows], wanted[rows], rcond=1e-9)[0]


def baselines(panel: Panel, target: str, horizon: int, har: Array) -> dict[str, Array]:
    """Persistence repeats the newest label that had matured by each day's cutoff."""
    matured = lag(labels(panel, target, horizon), horizon + 1 if target == "return" else 1)
    row = latest_row(np.isfinite(matured))
    recent = (row >= 0) & (np.arange(len(row))[:, None] - row < BAR_MEMORY // 2)
    newest = np.take_along_axis(matured, np.maximum(row, 0), axis=0)
    persistence = np.where(recent, newest, units(panel, target).offset)
    if target == "volatility":
        return {"persistence": persistence, "har": _har_inputs(panel) @ har}
    return {"zero": np.zeros(panel.shape), "persistence": persistence}
