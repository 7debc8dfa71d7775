"""Texts as word counts, one matrix for each language."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from models.erai.text import LANGUAGES, Language, join_phrases, words

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Versions = Mapping[Language, str]


@dataclass(frozen=True)
class Counts:
    """Texts by words. `present` is false for a text that has no version in this language."""

    matrix: sparse.csr_array
    vocabulary: "pd.Index[str]"
    present: Mask

    @classmethod
    def of(cls, texts: Sequence[list[str] | None]) -> "Counts":
        tokens = np.array(list(chain.from_iterable(text or () for text in texts)), dtype=object)
        # Sorted, so that sums run in one order whatever else was read with these texts.
        columns, vocabulary = pd.factorize(tokens, sort=True)
        rows = np.repeat(np.arange(len(texts)), [len(text or ()) for text in texts])
        shape = (len(texts), len(vocabulary))
        matrix = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
        present = np.array([text is not None for text in texts], dtype=bool)
        return cls(matrix, pd.Index(vocabulary, dtype=object), present)

    def take(self, rows: NDArray[Any]) -> "Counts":
        return Counts(self.matrix[rows], self.vocabulary, self.present[rows])

    @property
    def lengths(self) -> Floats:
        return np.asarray(self.matrix.sum(axis=1), dtype=float)

    def frequencies(self) -> "pd.Series[float]":
        """How often each word that occurs does so."""
        totals = pd.Series(np.asarray(self.matrix.sum(axis=0)), self.vocabulary, dtype=float)
        return totals[totals > 0]

    def align(self, values: Mapping[str, float]) -> Floats:
        """One value for each column; zero for a word that is not listed."""
        aligned = np.zeros(len(self.vocabulary))
        columns = self.vocabulary.get_indexer(pd.Index(list(values), dtype=object))
        aligned[columns[columns >= 0]] = np.fromiter(values.values(), float)[columns >= 0]
        return aligned


@dataclass(frozen=True)
class Corpus:
    """Word counts in both languages, and the language that each text was written in."""

    counts: Mapping[Language, Counts]
    language: NDArray[np.str_]

    @classmethod
    def of(
        cls, texts: Sequence[Versions], phrases: Mapping[Language, Collection[str]] | None = None
    ) -> "Corpus":
        """`texts` come from `by_language`. `phrases` are lexicon entries to count as one word."""

        def split(text: str, language: Language) -> list[str]:
            tokens = words(text, language)
            known = phrases.get(language) if phrases else None
            return join_phrases(tokens, known, language) if known else tokens

        counts = {
            language: Counts.of(
                [split(text[language], language) if language in text else None for text in texts]
            )
            for language in LANGUAGES
        }
        return cls(counts, np.array([next(iter(text)) for text in texts], dtype=str))

    def take(self, rows: NDArray[Any]) -> "Corpus":
        counts = {language: counts.take(rows) for language, counts in self.counts.items()}
        return Corpus(counts, self.language[rows])

    def __len__(self) -> int:
        return len(self.language)
