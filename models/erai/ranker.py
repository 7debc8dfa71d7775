"""All rankers of one metric, as fitted at one cutoff."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel

from models.erai.corpus import Floats
from models.erai.formulas import INGREDIENTS, Metric, Weights, direction, fixed_rankers
from models.erai.learning import Projection
from models.erai.reader import Posts, Reader

# Known at the cutoff of a post's day; NaN without prices or an author.
STOCK_STATE = ("volatility", "volatility_week", "volatility_year", "market_volatility")
ALONG_STANCE = ("run_month", "run_year", "crowd")
STATE = (*STOCK_STATE, *ALONG_STANCE, "author_record", "copy")


@dataclass(frozen=True)
class Reading:
    """The features that both metrics share, and for each ingredient the posts that lack it."""

    features: pd.DataFrame
    lacking: pd.DataFrame

    @classmethod
    def of(cls, posts: Posts, reader: Reader) -> "Reading":
        """`posts.frame` also has the `STATE` columns. An undeclared stance is inferred."""
        features, lacking = reader.read(posts)
        state = posts.frame[list(STATE)].astype(float)
        side = posts.frame["side"].to_numpy(dtype=float, copy=True)
        undeclared = side == 0
        side[undeclared] = side_of(reader.bullish(posts.corpus.take(undeclared)))
        features = features.join(state).assign(
            side=side,
            conviction=side * features["word"],
            tone_along=side * features["tone"],
            stress=side * state["market_volatility"],
            unpriced=state["volatility"].isna().astype(float),
            **{name: side * state[name] for name in ALONG_STANCE},
        )
        return cls(features, lacking.assign(stance=side == 0, prices=state["volatility"].isna()))

    def for_metric(self, metric: Metric) -> pd.DataFrame:
        """As in the paper, MPP reads only a bullish market score and ML only a bearish one."""
        one_sided = ["word", "word_dcm", "word_multinomial"]
        features = self.features.drop(columns="tone")
        features[one_sided] = (direction(metric) * features[one_sided]).clip(lower=0)
        return features


def side_of(bullish: Floats) -> Floats:
    """1, -1, or 0 where the probability is unknown."""
    return np.where(np.isnan(bullish), 0.0, np.where(bullish >= 0.5, 1.0, -1.0))


class Rankers(BaseModel):
    """`default` holds the default ranker's weights, which are learned if there is a projection.

    `basis` identifies the data and settings that they were fitted on.
    """

    metric: Metric
    reader: Reader
    default: Weights
    projection: Projection | None = None
    basis: str = ""

    @property
    def weights(self) -> dict[str, Weights]:
        return {"default": self.default, **fixed_rankers(self.metric)}

    def predict(
        self, reading: Reading, vectors: NDArray[np.floating] | None
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Each post's features, and a row for each post and ranker: row, ranker, score, lacks.

        A feature that is lacking adds nothing to a score, and `lacks` names what was missing.
        """
        features = self._features(reading, vectors)
        lacking = reading.lacking.assign(vectors=vectors is None)
        scores = [
            pd.DataFrame(
                {
                    "row": np.arange(len(features)),
                    "ranker": name,
                    "score": _weighted_sum(features, weights),
                    "lacks": _name_lacks(lacking, weights),
                }
            )
            for name, weights in self.weights.items()
        ]
        return features, pd.concat(scores, ignore_index=True)

    def default_scores(self, reading: Reading, vectors: NDArray[np.floating] | None) -> Floats:
        return _weighted_sum(self._features(reading, vectors), self.default)

    def _features(self, reading: Reading, vectors: NDArray[np.floating] | None) -> pd.DataFrame:
        features = reading.for_metric(self.metric).assign(vector=np.nan)
        if self.projection is not None and vectors is not None:
            features["vector"] = self.projection.apply(vectors)
        # Rounded, so that a score does not depend on the order of some sum before it.
        return features.astype(float).round(6)


def _weighted_sum(features: pd.DataFrame, weights: Weights) -> Floats:
    values = np.nan_to_num(features[list(weights)].to_numpy())
    return np.asarray((values * list(weights.values())).sum(axis=1).round(9))


def _name_lacks(lacking: pd.DataFrame, weights: Weights) -> "pd.Series[str]":
    needed = sorted({part for feature in weights for part in INGREDIENTS.get(feature, ())})
    codes = lacking[needed].to_numpy(dtype=np.int64) @ (1 << np.arange(len(needed)))
    patterns, pattern_of = np.unique(codes, return_inverse=True)
    names = [
        ", ".join(part for bit, part in enumerate(needed) if code >> bit & 1) or None
        for code in patterns
    ]
    return pd.Series(names, dtype="str").iloc[pattern_of].reset_index(drop=True)
