"""What all pairwise models share. An answer is a row (MPP, ML) of 1, 0, or NaN for an abstention.

As in the official files, MPP is 1 when the first post has the higher profit, and ML is 1 when the
first has the deeper loss.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from models.erai.corpus import Floats

Pair = tuple[str, str]


@dataclass(frozen=True)
class Example:
    first: str
    second: str
    mpp: int
    ml: int

    def swapped(self) -> "Example":
        return Example(self.second, self.first, 1 - self.mpp, 1 - self.ml)


def answers_from(margins: Floats) -> Floats:
    """1 for a positive margin, 0 for a negative one, and an abstention for a tie or NaN."""
    return np.where(margins > 0, 1.0, np.where(margins < 0, 0.0, np.nan))


def answer_both_ways(pairs: Sequence[Pair], ask: Callable[[list[Pair]], Floats]) -> Floats:
    """Asks in both orders and weighs one against the other, so swapping the posts swaps the answer.

    `ask` gives the probability of 1 for MPP and ML, or NaN. It sees the same questions whichever
    way round a pair came, and none about a post against itself.
    """
    distinct = sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]})
    margins: dict[Pair, Floats] = {}
    if distinct:
        asked = ask([order for pair in distinct for order in (pair, pair[::-1])])
        for pair, margin in zip(distinct, asked[::2] - asked[1::2], strict=True):
            margins[pair], margins[pair[::-1]] = margin, -margin
    return answers_from(np.array([margins.get(pair, (0, 0)) for pair in pairs]).reshape(-1, 2))
