"""Portfolios rebalanced at each open, with costs. Grids are [days, tickers]."""

from dataclasses import dataclass

import numpy as np

from models.evaluation.scores import centred_ranks
from models.forecast.grids import ratio, trailing_mean
from models.forecast.panel import Array

DAYS_A_YEAR = 252
SIDE = 5  # one ticker in five is long, and one short


@dataclass(frozen=True)
class Track:
    """Each day's simple return after costs, and what was traded as a share of capital."""

    returns: Array
    turnover: Array

    @property
    def growth(self) -> Array:
        return np.cumprod(1 + self.returns)

    def figures(self) -> dict[str, float]:
        spread, peaks = self.returns.std(), np.maximum.accumulate(np.maximum(self.growth, 1))
        return {
            "total return": float(self.growth[-1] - 1),
            "Sharpe": float(self.returns.mean() / spread * DAYS_A_YEAR**0.5) if spread else np.nan,
            "worst drawdown": float((self.growth / peaks - 1).min()),
            "daily turnover": float(self.turnover.mean()),
        }


def long_short(forecasts: Array) -> Array:
    """Weights: all capital long the top fifth, and as much short the bottom fifth."""
    count = np.isfinite(forecasts).sum(axis=1, keepdims=True)
    edge = np.maximum((count + 1) / 2 - np.maximum(count // SIDE, 1), 0.5)
    ranks = centred_ranks(forecasts)
    long, short = (ratio(x, x.sum(axis=1, keepdims=True)) for x in (ranks >= edge, ranks <= -edge))
    return np.asarray(np.nan_to_num(long - short))


def long_or_cash(forecasts: Array) -> Array:
    """Weights: each ticker's equal share is held when its forecast is positive."""
    return np.nan_to_num(ratio(forecasts > 0, np.isfinite(forecasts).sum(axis=1, keepdims=True)))


def trade(weights: Array, log_returns: Array, cost_bps: float, horizon: int = 1) -> Track:
    """`log_returns` are from each open to the next. Each day's weights hold for `horizon` days."""
    weights, returns = trailing_mean(weights, horizon), np.expm1(np.nan_to_num(log_returns))
    gross = (weights * returns).sum(axis=1)
    drifted = weights * (1 + returns) / (1 + gross[:, None])
    turnover = abs(weights - np.vstack([np.zeros(weights.shape[1]), drifted[:-1]])).sum(axis=1)
    return Track(gross - turnover * cost_bps / 1e4, turnover)


def buy_and_hold(member: Array, log_returns: Array, cost_bps: float) -> Track:
    """Equal amounts of the first day's universe, never rebalanced."""
    known = np.nan_to_num(log_returns)
    value = member[member.any(axis=1).argmax()] * np.exp(np.cumsum(known, axis=0) - known)
    return trade(value / value.sum(axis=1, keepdims=True), log_returns, cost_bps)
