"""What the reader learns to tell from a group of stories, and from a whole night's news."""

import numpy as np

from models.forecast.features import moves, squash
from models.forecast.grids import lag, trailing_mean
from models.forecast.labels import labels, log_volume
from models.forecast.panel import Array, Panel
from models.forecast.targets import units

HEADS = ("tone", "stir", "ahead", "crowd", "drift")
MARKET_HEADS = ("gap", "range")


def _surprise(values: Array) -> Array:
    """Against a mean of the last month that leans towards the last few days."""
    surprise: Array = values - lag(trailing_mean(values, 22) + trailing_mean(values, 3)) / 2
    return surprise


def story_labels(known: Panel) -> Array:
    """[cells x (daytime, overnight), heads].

    Tone and stir are the move and the range that came with the story. For a daytime story that is
    the day before, which is no use as a forecast but doubles the examples of what words mean.
    The other heads are the range, volume and return of the day that is forecast.
    """
    move = moves(known)
    stir = move.relative(move.range - lag(trailing_mean(move.range, 22)))
    ahead = move.relative(_surprise(move.range))
    crowd = np.nan_to_num(move.relative(_surprise(log_volume(known))))
    drift = units(known, "return").learned(labels(known, "return"))
    daytime = [lag(move.surprise(move.daily, 4)), lag(stir), ahead, crowd, drift]
    overnight = [move.surprise(move.gap, 4), stir, ahead, crowd, drift]
    return np.moveaxis(np.array([daytime, overnight]), (0, 1), (2, 3)).reshape(-1, len(HEADS))


def market_labels(known: Panel) -> Array:
    """[days, market heads]: the universe's own gap and range."""
    move = moves(known)
    gap, spread = move.market(move.gap)[:, :1], move.market(move.range)[:, :1]
    usual = np.maximum(lag(trailing_mean(abs(gap), 66)), 1e-4)
    return np.hstack([squash(gap / usual, 2), _surprise(spread)])
