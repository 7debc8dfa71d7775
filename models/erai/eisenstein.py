"""Word weights for a two-sided lexicon, without labels (Eisenstein, AAAI 2017).

A word of frequency mu has probability mu (1 + gamma) in texts of its own class and mu (1 - gamma)
in the others. So the more a word says, the less often it shares a text with the opposite list.
"""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel
from scipy import optimize, sparse
from scipy.special import gammaln

from models.erai.corpus import Counts, Floats, Mask

MAX_GAMMA = 0.9
_TAU_RANGE = (1.0, 1e6)
_TAU_TEXTS = 2000
_GRID = 8


class FittedLexicon(BaseModel):
    """`gamma` is negative for the negative list; `tau` is the Dirichlet concentration."""

    gamma: dict[str, float]
    mu: dict[str, float]
    tau: float

    def multinomial(self, counts: Counts) -> Floats:
        """The log likelihood ratio of the two classes, for each word of the text."""
        gamma = counts.align(self.gamma)
        ratio = counts.matrix @ np.log((1 + gamma) / (1 - gamma))
        return np.asarray(ratio / (counts.lengths + 0.1))

    def dcm(self, counts: Counts) -> Floats:
        """The same under the Dirichlet compound multinomial, where a repeat counts for less."""
        gamma, mu = counts.align(self.gamma), counts.align(self.mu)
        listed = mu > 0
        matrix, gamma, alpha = counts.matrix[:, listed], gamma[listed], self.tau * mu[listed]
        ratio = _log_rising(matrix, alpha * (1 + gamma)) - _log_rising(matrix, alpha * (1 - gamma))
        return ratio / (counts.lengths + 0.1)


def fit_lexicon(counts: Counts, scores: Mapping[str, float]) -> FittedLexicon | None:
    """Fit the lists that the signs of `scores` give. None if either has no usable word."""
    matrix, lengths = counts.matrix, counts.lengths
    word_pairs = float(lengths @ (lengths - 1))
    if not word_pairs:
        return None
    mu = np.asarray(matrix.sum(axis=0)) / lengths.sum()
    sign = np.sign(counts.align(scores)) * (mu > 0)

    def shortfall(own: Mask, opposite: Mask) -> Floats:
        """Co-occurrences with the opposite list: expected at gamma = 0, less observed."""
        observed = matrix.T @ (matrix @ opposite.astype(float))
        return np.asarray(mu * mu[opposite].sum() - observed / word_pairs)[own]

    positive, negative = sign > 0, sign < 0
    positive[sign > 0] = shortfall(sign > 0, sign < 0) >= 0
    negative[sign < 0] = shortfall(sign < 0, sign > 0) >= 0
    if not positive.any() or not negative.any():
        return None
    lists = [
        (mu[positive], shortfall(positive, negative)),
        (mu[negative], shortfall(negative, positive)),
    ]
    mass = _best_mass(lists)
    gamma = np.zeros(len(mu))
    gamma[positive], gamma[negative] = _gammas(*lists[0], mass), -_gammas(*lists[1], mass)
    kept = gamma != 0
    names = counts.vocabulary[kept]
    return FittedLexicon(
        gamma=dict(zip(names, gamma[kept].tolist(), strict=True)),
        mu=dict(zip(names, mu[kept].tolist(), strict=True)),
        tau=_best_tau(matrix[lengths > 0], mu, gamma),
    )


def _gammas(mu: Floats, shortfall: Floats, mass: float) -> Floats:
    """Least squares for one list, given that sum(mu gamma) = mass in both."""
    free = shortfall / (mu * mass)

    def clipped(multiplier: float) -> Floats:
        return np.clip(free + multiplier / mu, 0, MAX_GAMMA)

    all_zero, all_full = np.min(-(free + 1) * mu), np.max((1 - free) * mu)
    root = optimize.brentq(lambda x: mu @ clipped(x) - mass, all_zero, all_full, xtol=1e-14)
    return clipped(root)


def _best_mass(lists: list[tuple[Floats, Floats]]) -> float:
    most = MAX_GAMMA * min(float(mu.sum()) for mu, _ in lists)

    def error(share: float) -> float:
        mass = share * most
        return sum(
            float(np.sum((mu * mass * _gammas(mu, shortfall, mass) - shortfall) ** 2))
            for mu, shortfall in lists
        )

    # The error need not have one minimum, so a coarse grid picks the stretch to search.
    grid = np.linspace(1e-3, 1 - 1e-6, _GRID)
    best = int(np.argmin([error(share) for share in grid]))
    bounds = grid[max(best - 1, 0)], grid[min(best + 1, _GRID - 1)]
    found = optimize.minimize_scalar(error, bounds=bounds, options={"xatol": 1e-3})
    return float(found.x) * most


def _best_tau(matrix: sparse.csr_array, mu: Floats, gamma: Floats) -> float:
    """Maximum likelihood over an even mix of the classes. The moment estimate can be negative."""
    sample = matrix[:: -(-matrix.shape[0] // _TAU_TEXTS)]
    lengths = np.asarray(sample.sum(axis=1))

    def loss(log_tau: float) -> float:
        tau = np.exp(log_tau)
        either = np.logaddexp(*(_log_rising(sample, tau * mu * (1 + g)) for g in (gamma, -gamma)))
        return -float(np.sum(either + gammaln(tau) - gammaln(tau + lengths)))

    found = optimize.minimize_scalar(loss, bounds=np.log(_TAU_RANGE), options={"xatol": 0.02})
    return float(np.exp(found.x))


def _log_rising(matrix: sparse.csr_array, alpha: Floats) -> Floats:
    """For each text, the sum over its words of ln G(x + alpha) - ln G(alpha)."""
    at = alpha[matrix.indices]
    terms, repeated = np.log(at), matrix.data > 1
    terms[repeated] = gammaln(matrix.data[repeated] + at[repeated]) - gammaln(at[repeated])
    summed = sparse.csr_array((terms, matrix.indices, matrix.indptr), shape=matrix.shape)
    return np.asarray(summed.sum(axis=1), dtype=float)
