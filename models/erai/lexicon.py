"""Lexicons: words with signed scores, imported or induced by pointwise mutual information."""

from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel

from models.erai.corpus import Counts, Floats
from models.erai.text import Language

Role = Literal["expertise", "market", "tone"]

_MIN_COUNT = 5
_CHI_SQUARE_5_PERCENT = 3.84


class Lexicon(BaseModel):
    """Positive scores mean analyst-like (expertise), bullish (market) or positive (tone)."""

    role: Role
    language: Language
    scores: dict[str, float]
    induced: bool = False

    def total(self, counts: Counts) -> Floats:
        """The sum of the scores of each text's words."""
        return np.asarray(counts.matrix @ counts.align(self.scores))


def pmi_scores(first: Counts, second: Counts) -> dict[str, float]:
    """PMI(w, first) - PMI(w, second), base 2, which is log2 P(w | first) / P(w | second).

    Half a count is added on each side, so that a word seen on one side only stays finite. Rare
    words, and words whose two rates a chi-square test cannot tell apart, are left out.
    """
    table = pd.concat([first.frequencies(), second.frequencies()], axis=1).fillna(0).sort_index()
    a, b = table.to_numpy(dtype=float).T
    size_a, size_b = a.sum(), b.sum()
    if not size_a or not size_b or len(table) < 2:
        return {}
    size, seen = size_a + size_b, a + b
    chi_square = size * (a * size_b - b * size_a) ** 2 / (size_a * size_b * seen * (size - seen))
    keep = (seen >= _MIN_COUNT) & (chi_square >= _CHI_SQUARE_5_PERCENT)
    scores = np.log2((a + 0.5) / size_a) - np.log2((b + 0.5) / size_b)
    return dict(zip(table.index[keep], scores[keep].tolist(), strict=True))
