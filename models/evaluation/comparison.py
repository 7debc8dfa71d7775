"""The paired difference between two forecasts of the same days."""

from dataclasses import dataclass

import numpy as np

from models.evaluation.bootstrap import Interval, block_bootstrap
from models.evaluation.scores import daily_mse, daily_rank_ic, mean
from models.forecast.panel import Array

SIGNIFICANCE = 0.05
FEWEST_DAYS = 20


@dataclass(frozen=True)
class Gain:
    """How much better one forecast is than another on `measure`; positive is better."""

    measure: str
    daily: Array
    interval: Interval

    def __str__(self) -> str:
        spec = "+.3f" if self.measure == "rank IC" else "+.1%"
        gain = self.interval
        words = f"{gain.mean:{spec}} in {self.measure}"
        if np.isnan(gain.low):
            return f"{words}, on too few days for an interval"
        return f"{words} (95% interval {gain.low:{spec}} to {gain.high:{spec}})"


def gain(forecasts: Array, other: Array, realised: Array, target: str, horizon: int) -> Gain:
    """In rank IC for return and gap; in MSE for volatility, or with too few tickers to rank."""
    daily = daily_rank_ic(forecasts, realised) - daily_rank_ic(other, realised)
    measure = "rank IC"
    if target == "volatility" or np.isfinite(daily).mean() < 0.5:
        theirs = daily_mse(other, realised)
        daily = (theirs - daily_mse(forecasts, realised)) / (mean(theirs) + 1e-30)
        measure = "MSE saved"
    if np.isfinite(daily).sum() < FEWEST_DAYS:
        return Gain(measure, daily, Interval(mean(daily), np.nan, np.nan, 1.0))
    return Gain(measure, daily, block_bootstrap(daily, overlap=horizon))
