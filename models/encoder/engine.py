"""What every way of running an encoder has in common."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from models.encoder.packing import Batch

Floats = NDArray[np.float32]


class Output(NamedTuple):
    """Pooled vectors of some texts, and the head's logits (no columns with no head)."""

    texts: NDArray[np.int64]
    vectors: NDArray[np.floating[Any]]
    logits: Floats


class Engine(Protocol):
    description: str
    budget: int
    """Tokens in a batch."""
    share_rows: bool
    """Whether it can keep apart several texts in one row."""

    def run(self, batches: Iterable[Batch]) -> Iterator[Output]:
        """Outputs that cover every text once, in any order."""
        ...


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True, initial=-np.inf))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def fidelity(vectors: NDArray[np.floating[Any]], exact: NDArray[np.floating[Any]]) -> Floats:
    """Each vector's cosine to the exact one, after the exact mean is taken from both.

    An encoder's vectors share a large common part, so a plain cosine hides damage.
    """
    centre = exact.mean(axis=0, dtype=np.float32)
    ours, theirs = vectors - centre, exact - centre
    norms = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
    return np.asarray((ours * theirs).sum(axis=1) / norms.clip(1e-30))
