"""Bullish or bearish, from the words of a post."""

import numpy as np
from pydantic import BaseModel
from scipy.special import expit

from models.erai.corpus import Counts, Floats
from models.erai.text import Language


class StanceClassifier(BaseModel):
    """Logistic regression on the presence of words, each scaled by its naive Bayes log ratio."""

    language: Language
    weights: dict[str, float]
    bias: float

    @classmethod
    def fit(cls, counts: Counts, side: Floats, language: Language) -> "StanceClassifier | None":
        """`side` is 1, -1 or 0 (undeclared). None unless both stances were declared."""
        labelled = (side != 0) & (counts.lengths > 0)
        bullish = side[labelled] > 0
        if bullish.all() or not bullish.any():
            return None
        from sklearn.linear_model import LogisticRegression

        presence = counts.matrix[labelled].sign()
        used = np.asarray(presence.sum(axis=0)) > 0
        presence = presence[:, used]
        bulls, bears = (1 + presence[rows].sum(axis=0) for rows in (bullish, ~bullish))
        ratio = np.log(bulls / bulls.sum()) - np.log(bears / bears.sum())
        model = LogisticRegression(C=0.5, max_iter=300).fit(
            presence.multiply(ratio).tocsr(), bullish
        )
        weights = (model.coef_[0] * ratio).round(5).tolist()
        return cls(
            language=language,
            weights=dict(zip(counts.vocabulary[used], weights, strict=True)),
            bias=round(float(model.intercept_[0]), 5),
        )

    def bullish(self, counts: Counts) -> Floats:
        """The probability that each text is bullish; NaN for one with no word in this language."""
        logit = counts.matrix.sign() @ counts.align(self.weights) + self.bias
        return np.where(counts.lengths > 0, expit(logit), np.nan)
