"""Scores of forecasts against what was realised, both [days, tickers] with NaN for none."""

import numpy as np
from scipy.stats import rankdata

from models.forecast.grids import ratio
from models.forecast.labels import FEWEST_TO_RANK
from models.forecast.panel import Array


def paired(forecasts: Array, realised: Array) -> tuple[Array, Array]:
    both = np.isfinite(forecasts) & np.isfinite(realised)
    return np.where(both, forecasts, np.nan), np.where(both, realised, np.nan)


def centred_ranks(values: Array) -> Array:
    """Each day's ranks less their mean, and zero where there is no value."""
    known = np.isfinite(values)
    ranks = rankdata(np.where(known, values, np.inf), axis=1)
    return np.where(known, ranks - (known.sum(axis=1, keepdims=True) + 1) / 2, 0.0)


def daily_rank_ic(forecasts: Array, realised: Array) -> Array:
    """Spearman's correlation; NaN on days with too few tickers, and zero for a flat forecast."""
    forecasts, realised = paired(forecasts, realised)
    one, other = centred_ranks(forecasts), centred_ranks(realised)
    lengths = np.sqrt((one**2).sum(axis=1) * (other**2).sum(axis=1))
    correlation = np.nan_to_num(ratio((one * other).sum(axis=1), lengths))
    return np.where(np.isfinite(realised).sum(axis=1) >= FEWEST_TO_RANK, correlation, np.nan)


def daily_mse(forecasts: Array, realised: Array) -> Array:
    errors = (forecasts - realised) ** 2
    return ratio(np.nansum(errors, axis=1), np.isfinite(errors).sum(axis=1))


def mean(values: Array) -> float:
    """Of what is known; NaN if nothing is."""
    known = values[np.isfinite(values)]
    return float(known.mean()) if known.size else np.nan


def direction(forecasts: Array, realised: Array) -> tuple[float, float]:
    """The share of signs that are right, and their Matthews correlation. Zero takes no side."""
    called = np.isfinite(forecasts * realised) & (forecasts != 0) & (realised != 0)
    up, rose = forecasts[called] > 0, realised[called] > 0
    if not called.any():
        return np.nan, np.nan
    one_sided = up.std() == 0 or rose.std() == 0
    return float((up == rose).mean()), 0.0 if one_sided else float(np.corrcoef(up, rose)[0, 1])
