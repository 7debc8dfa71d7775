"""Which posts repeat an earlier one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from models.erai.corpus import Counts
from models.erai.text import language_of, words

Rows = NDArray[np.int64]
Hashes = NDArray[np.uint64]

# With fewer distinct words than this, changing one makes another post.
_LONG = 8
# With fewer than this, two people may well write the same thing on different days.
_DISTINCTIVE = 4


def find_copies(
    texts: Sequence[str], tickers: Sequence[str], days: Rows, reach: int
) -> tuple[Rows, Hashes]:
    """For posts in order of publication: the earlier row that each copies (or -1), and its wording.

    A copy is about the same ticker and at most `reach` trading days later (the same day, if very
    short). Case, order, punctuation, links, handles, numbers and emoji do not make a post new,
    nor, in a long post, does one word added, dropped or changed.
    """
    counts = Counts.of([words(text, language_of(text)) for text in texts])
    lettered = np.array([word[0].isalpha() for word in counts.vocabulary], dtype=bool)
    cells = counts.matrix[:, lettered].tocoo()
    hashes = pd.util.hash_array(counts.vocabulary[lettered].to_numpy())[cells.col]
    distinct = np.bincount(cells.row, minlength=len(texts))
    # A set of words hashes to the sum over its words, so dropping one is a subtraction.
    wording = np.zeros(len(texts), dtype=np.uint64)
    np.add.at(wording, cells.row, hashes)
    wording[distinct == 0] = pd.util.hash_array(np.array(texts, dtype=object)[distinct == 0])
    long = distinct[cells.row] >= _LONG
    rows = np.concatenate([np.arange(len(texts)), cells.row[long]])
    keys = np.concatenate([wording, wording[cells.row[long]] - hashes[long]])

    ticker = pd.factorize(np.array(tickers, dtype=object))[0]
    table = pd.DataFrame({"row": rows, "key": keys, "ticker": ticker[rows]})
    table = table[table.duplicated(["key", "ticker"], keep=False)].sort_values("row")
    table["earlier"] = table.groupby(["key", "ticker"])["row"].shift()
    later, earlier = table.dropna()[["row", "earlier"]].to_numpy(dtype=np.int64).T
    near = days[later] - days[earlier] <= np.where(distinct[later] >= _DISTINCTIVE, reach, 0)
    originals = np.full(len(texts), -1)
    np.maximum.at(originals, later[near], earlier[near])
    return originals, wording
