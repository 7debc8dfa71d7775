"""Standardising the inputs, with statistics of the training rows alone."""

import numpy as np

from models.forecast.features import Columns
from models.forecast.panel import Array

FURTHEST = 6  # standard deviations


def stack(columns: Columns) -> Array:
    """[days, tickers, inputs] from grids, some of which may be several inputs wide."""
    return np.concatenate(
        [values[..., None] if values.ndim == 2 else values for values in columns.values()],
        axis=-1,
        dtype=np.float32,
    )


def fit_scaler(rows: Array) -> dict[str, Array]:
    """Each column's mean and inverse deviation; a column that never varies gets no weight."""
    count = np.maximum(np.isfinite(rows).sum(axis=0), 1)
    centre = (np.nansum(rows, axis=0, dtype=np.float64) / count).astype(np.float32)
    spread = np.sqrt(np.nansum((rows - centre) ** 2, axis=0, dtype=np.float64) / count)
    gain = 1 / np.where(spread > 1e-6, spread, np.inf)
    return {"centre": centre, "gain": gain.astype(np.float32)}


def standardise(inputs: Array, centre: Array, gain: Array) -> Array:
    """An unknown value becomes the training mean."""
    scaled: Array = inputs - centre
    scaled *= gain
    np.clip(scaled, -FURTHEST, FURTHEST, out=scaled)
    scaled[np.isnan(scaled)] = 0
    return scaled
