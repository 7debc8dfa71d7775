"""Top-tenth outcomes and pairwise accuracy, with intervals from resampling stock-periods."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from models.erai.corpus import Floats

Codes = NDArray[np.int64]

TOP_SHARE = 0.1
_RESAMPLES = 500
_PAIRS = 500_000
_VOLATILITY_BANDS = 10


@dataclass(frozen=True)
class Estimate:
    """A figure, and the same figure in each resample. Those of one `Jury` can be subtracted."""

    value: float
    draws: Floats

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.draws - other.draws)

    @property
    def interval(self) -> tuple[float, float]:
        """95%, or NaN where there is too little to resample."""
        draws = self.draws[np.isfinite(self.draws)]
        if len(draws) < len(self.draws) / 2:
            return np.nan, np.nan
        low, high = np.quantile(draws, [0.025, 0.975])
        return float(low), float(high)


class Jury:
    """Judges scores against one outcome, comparing posts only within their stratum.

    Posts of one cluster (a stock in a period) share a price path, so clusters are resampled whole.
    """

    def __init__(self, outcome: Floats, cluster: Codes, stratum: Codes) -> None:
        self.outcome, self.cluster, self.stratum = outcome, cluster, stratum
        clusters = int(cluster.max()) + 1
        chance = np.random.default_rng(0)
        drawn = chance.multinomial(clusters, np.full(clusters, 1 / clusters), _RESAMPLES)
        # Column 0 is the sample itself. One cluster says nothing about its own uncertainty.
        self._weights = np.vstack([np.ones(clusters), drawn * (clusters > 1)]).T
        first, second = _pairs_within(stratum, chance)
        decided = outcome[first] != outcome[second]
        self._first, self._second = first[decided], second[decided]
        self._pair_count = self._over_pairs(np.ones(decided.sum()), self._first, self._second)

    def mean(self, share: Floats | None = None) -> Estimate:
        """The mean outcome, with each post counted for its `share`."""
        share = np.ones(len(self.outcome)) if share is None else share
        total, count = (np.bincount(self.cluster, v) for v in (share * self.outcome, share))
        return _ratio(total @ self._weights, count @ self._weights)

    def top_tenth(self, score: Floats) -> Estimate:
        return self.mean(top_share(score, self.stratum))

    def accuracy(self, score: Floats) -> Estimate:
        """Of pairs with different outcomes, the share put in order. Equal scores count a half."""
        first, second = self._first, self._second
        agreement = np.sign(score[first] - score[second]) * np.sign(
            self.outcome[first] - self.outcome[second]
        )
        return _ratio(self._over_pairs((1 + agreement) / 2, first, second), self._pair_count)

    def share_of_pairs(self, credit: Floats, first: Codes, second: Codes) -> Estimate:
        """The mean `credit` over the given pairs of rows."""
        ones = np.ones(len(credit))
        return _ratio(*(self._over_pairs(values, first, second) for values in (credit, ones)))

    def _over_pairs(self, values: Floats, first: Codes, second: Codes) -> Floats:
        size = len(self._weights)
        cells = sparse.csr_array(
            (values, (self.cluster[first], self.cluster[second])), (size, size)
        )
        # A pair inside one cluster is drawn as often as the cluster, not as its square.
        inside = cells.diagonal() @ (self._weights**2 - self._weights)
        return np.asarray((self._weights * (cells @ self._weights)).sum(axis=0) - inside)


def top_share(score: Floats, stratum: Codes) -> Floats:
    """How much of each post lies in its stratum's top tenth. Tied posts share the last places."""
    groups = pd.Series(score).groupby(stratum)
    above = groups.rank(method="min", ascending=False) - 1
    tied = groups.rank(method="max", ascending=False) - above
    return np.asarray(((TOP_SHARE * groups.transform("size") - above) / tied).clip(0, 1))


def equal_footing(side: Floats, volatility: Floats, period: Codes) -> Codes:
    """Strata of posts with one stance and period, in one tenth of those posts' volatility."""
    frame = pd.DataFrame({"side": side, "period": period, "volatility": volatility})
    place = frame.groupby(["side", "period"])["volatility"].rank(pct=True)
    frame["band"] = np.ceil(place * _VOLATILITY_BANDS)
    return np.asarray(frame.groupby(["side", "period", "band"]).ngroup())


def _pairs_within(stratum: Codes, chance: np.random.Generator) -> tuple[Codes, Codes]:
    """Each post against every other of its stratum; if those are too many, against a sample."""
    order, sizes = np.argsort(stratum, kind="stable"), np.bincount(stratum)
    starts = np.cumsum(sizes) - sizes
    if sizes @ sizes <= _PAIRS:
        partners = sizes[stratum]
        first = np.repeat(np.arange(len(stratum)), partners)
        place = np.arange(len(first)) - np.repeat(np.cumsum(partners) - partners, partners)
    else:
        first = chance.choice(len(stratum), _PAIRS, p=sizes[stratum] / (sizes @ sizes))
        place = chance.integers(sizes[stratum[first]])
    return first, order[starts[stratum[first]] + place]


def _ratio(total: Floats, count: Floats) -> Estimate:
    ratio = total / np.where(count > 0, count, np.nan)
    return Estimate(float(ratio[0]), ratio[1:])
