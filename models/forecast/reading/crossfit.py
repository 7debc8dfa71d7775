"""Ridge regressions whose training scores come from fits that never saw those days' labels."""

import numpy as np
from scipy import sparse

from models.forecast.panel import Array

BLOCKS = 4
PURGE = 2  # days either side of a block whose labels overlap its own
STEPS = 12


def solve_ridge(rows: Array | sparse.csr_array, wanted: Array, penalty: float) -> Array:
    """Weights [columns, outputs]; for sparse rows, by preconditioned conjugate gradients."""
    if isinstance(rows, np.ndarray):
        gram = (rows.T @ rows).astype(np.float64) + penalty * np.eye(rows.shape[1])
        return np.linalg.solve(gram, rows.T @ wanted).astype(np.float32)
    diagonal = np.bincount(rows.indices, rows.data**2, rows.shape[1]) + penalty
    inverse = (1 / diagonal[:, None]).astype(np.float32)
    residual = rows.T @ wanted
    weights, direction = np.zeros_like(residual), residual * inverse
    energy = _dots(residual, direction)
    for _ in range(STEPS):
        pushed = rows.T @ (rows @ direction) + np.float32(penalty) * direction
        step = energy / _dots(direction, pushed)
        weights += step * direction
        residual -= step * pushed
        energy, before = _dots(residual, residual * inverse), energy
        direction = residual * inverse + energy / before * direction
    return np.asarray(weights)


def _dots(left: Array, right: Array) -> Array:
    dots: Array = np.einsum("ij,ij->j", left, right) + np.float32(1e-20)
    return dots


def cross_fit(
    rows: Array | sparse.csr_array, wanted: Array, day: Array, penalty: float
) -> tuple[Array, Array]:
    """The blocks' mean weights, for later days, and each row's score from the other blocks."""
    weights = np.zeros((rows.shape[1], wanted.shape[1]), np.float32)
    scores = np.zeros(wanted.shape, np.float32)
    labelled = np.isfinite(wanted).all(axis=1)
    for days in np.array_split(np.unique(day), BLOCKS):
        if not len(days):
            continue
        held_out = np.flatnonzero((day >= days[0]) & (day <= days[-1]))
        seen = np.flatnonzero(labelled & ((day < days[0] - PURGE) | (day > days[-1] + PURGE)))
        fitted = solve_ridge(rows[seen], wanted[seen].astype(np.float32), penalty)
        scores[held_out] = rows[held_out] @ fitted
        weights += fitted / BLOCKS
    return weights, scores
