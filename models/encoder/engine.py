"""What every way of running an encoder has in common."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from models.encoder.tokens import Batch

Floats = NDArray[np.float32]


class Output(NamedTuple):
    """Pooled vectors of a batch's `rows`, and the head's logits (no columns with no head)."""

    rows: NDArray[np.int64]
    vectors: Floats
    logits: Floats


class Engine(Protocol):
    description: str
    budget: int
    """Tokens in a batch."""

    def run(self, batches: Iterable[Batch]) -> Iterator[Output]:
        """Outputs that cover every row once, in any order."""
        ...
