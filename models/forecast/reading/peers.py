"""What one company's news says about the companies that move with it."""

import numpy as np

from models.forecast.panel import Array

WINDOW = 126
FEWEST_DAYS = 20


def spill_over(scores: Array, moves: Array, wanted: Array) -> Array:
    """For the `wanted` days, the other tickers' scores weighted by their earlier correlation."""
    moves, scores = np.nan_to_num(moves), np.nan_to_num(scores)
    spilled = np.zeros(scores.shape)
    for day in wanted[wanted >= FEWEST_DAYS]:
        past = moves[max(day - WINDOW, 0) : day]
        length = np.sqrt((past**2).sum(axis=0))
        unit = past / np.where(length > 0, length, 1)
        others = unit.T @ (unit @ scores[day]) - scores[day] * (length > 0)
        spilled[day] = others / np.sqrt(max(int(np.count_nonzero(length)), 1))
    return spilled
