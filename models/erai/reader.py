"""The paper's text features, with the lexicons, scales and stance classifiers that they need."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel

from models.erai.corpus import Corpus, Floats
from models.erai.eisenstein import FittedLexicon, fit_lexicon
from models.erai.lexicon import Lexicon, Role, pmi_scores
from models.erai.stance import StanceClassifier
from models.erai.text import LANGUAGES

_WEIGHTINGS = ("", "_dcm", "_multinomial")
_FEATURE_OF: dict[Role, str] = {"expertise": "pro", "market": "word", "tone": "tone"}


@dataclass(frozen=True)
class Posts:
    """Posts with all that can be measured before anything is fitted.

    `frame` has `subwords`, `pos`, `fls` and `finbert_tone` (NaN where a post could not be read)
    and the declared `side`: 1 bullish, -1 bearish, 0 none.
    """

    corpus: Corpus
    frame: pd.DataFrame

    def take(self, rows: NDArray[Any]) -> "Posts":
        return Posts(self.corpus.take(rows), self.frame.iloc[rows].reset_index(drop=True))


class Scale(BaseModel):
    """To [-1, 1]: positive values by the maximum seen, negative ones by |minimum|."""

    low: float
    high: float

    @classmethod
    def fit(cls, values: Floats) -> "Scale":
        known = values[~np.isnan(values)]
        return cls(low=float(known.min(initial=0)), high=float(known.max(initial=0)))

    def apply(self, values: Floats) -> Floats:
        extent = np.where(values > 0, self.high, -self.low)
        return np.clip(values / np.maximum(extent, 1e-12), -1, 1)


class Reader(BaseModel):
    """Once fitted, a post's features depend on that post alone.

    `lexicons` are in order of preference: of each role, a post is read by the first whose language
    it has a version in. `fitted` holds Eisenstein's weights for each.
    """

    lexicons: list[Lexicon]
    fitted: list[FittedLexicon | None]
    classifiers: list[StanceClassifier]
    scales: dict[str, Scale] = {}

    @classmethod
    def fit(cls, posts: Posts, news: Corpus, imported: Sequence[Lexicon]) -> "Reader":
        counts, side = posts.corpus.counts, posts.frame["side"].to_numpy(dtype=float)
        lexicons = [*imported, *_induce(posts.corpus, side, news, imported)]
        classifiers = (StanceClassifier.fit(counts[each], side, each) for each in LANGUAGES)
        reader = cls(
            lexicons=lexicons,
            fitted=[fit_lexicon(counts[each.language], each.scores) for each in lexicons],
            classifiers=[classifier for classifier in classifiers if classifier],
        )
        raw, _ = reader._unscaled(posts)
        reader.scales = {name: Scale.fit(values) for name, values in raw.items()}
        return reader

    def read(self, posts: Posts) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Scaled features (NaN where lacking), and which posts lack each ingredient."""
        raw, lacking = self._unscaled(posts)
        features = pd.DataFrame({name: self.scales[name].apply(raw[name]) for name in raw})
        features["subwords"] = posts.frame["subwords"]
        return features, lacking

    def bullish(self, corpus: Corpus) -> Floats:
        """The probability that each post is bullish; NaN where no classifier can read it."""
        each = (model.bullish(corpus.counts[model.language]) for model in self.classifiers)
        return _first_known(len(corpus), each)

    def _unscaled(self, posts: Posts) -> tuple[dict[str, Floats], pd.DataFrame]:
        measured = {"len": "subwords", "pos": "pos", "fls": "fls"}
        raw = {name: posts.frame[of].to_numpy(dtype=float) for name, of in measured.items()}
        finbert_tone = posts.frame["finbert_tone"].to_numpy(dtype=float)
        lacking = {"FinBERT-FLS": np.isnan(raw["fls"]), "FinBERT-tone": np.isnan(finbert_tone)}
        for role, feature in _FEATURE_OF.items():
            published, dcm, multinomial = self._lexicon_scores(posts.corpus, role)
            lacking[f"{role} lexicon"] = np.isnan(published)
            lacking[f"{role} weights"] = np.isnan(dcm) & ~np.isnan(published)
            for suffix, values in zip(_WEIGHTINGS, (published, dcm, multinomial), strict=True):
                if role == "tone":
                    neither = np.isnan(values) & np.isnan(finbert_tone)
                    both = np.nan_to_num(values) + np.nan_to_num(finbert_tone)
                    values = np.where(neither, np.nan, both)
                raw[feature + suffix] = values
        return raw, pd.DataFrame(lacking)

    def _lexicon_scores(self, corpus: Corpus, role: Role) -> Floats:
        """Three rows, in the order of `_WEIGHTINGS`."""
        scores = np.full((len(_WEIGHTINGS), len(corpus)), np.nan)
        for lexicon, fitted in zip(self.lexicons, self.fitted, strict=True):
            rows = corpus.counts[lexicon.language].present & np.isnan(scores[0])
            if lexicon.role == role and rows.any():
                counts = corpus.counts[lexicon.language].take(rows)
                scores[0, rows] = lexicon.total(counts)
                if fitted:
                    scores[1:, rows] = fitted.dcm(counts), fitted.multinomial(counts)
        return scores


def _induce(
    posts: Corpus, side: Floats, news: Corpus, imported: Sequence[Lexicon]
) -> Iterable[Lexicon]:
    """News against posts, and bullish against bearish, where no lexicon was imported."""
    given = {(lexicon.role, lexicon.language) for lexicon in imported}
    for language, counts in posts.counts.items():
        contrasts: dict[Role, Any] = {
            "expertise": (news.counts[language], counts),
            "market": (counts.take(side > 0), counts.take(side < 0)),
        }
        for role, sides in contrasts.items():
            if (role, language) not in given and (scores := pmi_scores(*sides)):
                yield Lexicon(role=role, language=language, scores=scores, induced=True)


def _first_known(size: int, candidates: Iterable[Floats]) -> Floats:
    known = np.full(size, np.nan)
    for values in candidates:
        known = np.where(np.isnan(known), values, known)
    return known
