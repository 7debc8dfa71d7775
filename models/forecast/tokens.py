"""Headlines as hashed words. Hashing fits nothing, so it cannot look ahead."""

import re
import zlib
from array import array
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import sparse

WORDS = 2**24
LONGEST = 40
# Chinese and Japanese go a character at a time; pairs of them then stand for words.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+|\d+(?:[.,]\d+)*|[%?]")


def split_words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def word_id(word: str) -> int:
    return zlib.crc32(("0" if word[0].isdigit() else word).encode()) % WORDS


def tokenise(titles: Sequence[str]) -> sparse.csr_array:
    """One row a title, whose column indices are its words in reading order."""
    known = cache(word_id)
    words, ends = array("i"), [0]
    for title in titles:
        words.extend(map(known, split_words(title)[:LONGEST]))
        ends.append(len(words))
    return sparse.csr_array(
        (np.ones(len(words), np.int8), np.array(words, np.int32), np.array(ends, np.int32)),
        shape=(len(titles), WORDS),
    )
