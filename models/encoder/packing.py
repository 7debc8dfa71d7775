"""Packs texts into rows of a few fixed lengths, several to a row.

Almost nothing is padding, and an engine meets only a handful of shapes, so the kernels
that it prepares for each are used again and again.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

ROW_LENGTHS = (64, 96, 128, 192, 256, 384, 512)
PADDING = -1


@dataclass(frozen=True)
class Batch:
    texts: NDArray[np.int64]
    """The place of each of this batch's texts among all those being encoded."""
    lengths: NDArray[np.int64]
    starts: NDArray[np.int64]
    """Where each text begins when the rows are laid end to end."""
    ids: NDArray[np.int32]
    """[rows, length] token ids."""
    positions: NDArray[np.int32]
    """[rows, length] place of each token in its own text."""
    owners: NDArray[np.int32]
    """[rows, length] index into `texts`, or PADDING. A token attends to those of its owner."""

    def halves(self) -> Iterator["Batch"]:
        rows, length = self.ids.shape
        for top, end in ((0, rows // 2), (rows // 2, rows)):
            first, last = np.searchsorted(self.starts, [top * length, end * length]).tolist()
            owners = self.owners[top:end]
            yield Batch(
                self.texts[first:last],
                self.lengths[first:last],
                self.starts[first:last] - top * length,
                self.ids[top:end],
                self.positions[top:end],
                np.where(owners == PADDING, PADDING, owners - first),
            )


def pack(
    ids: Sequence[Sequence[int]], budget: int, *, first: int = 0, share_rows: bool = True
) -> Iterator[Batch]:
    """Batches of at most `budget` tokens, or else one row, with the longest texts first."""
    waiting: dict[int, list[int]] = defaultdict(list)
    for text, tokens in enumerate(ids):
        waiting[len(tokens)].append(text)
    lengths = sorted(waiting)
    while lengths:
        length = lengths[-1]
        if share_rows:
            length = next((fixed for fixed in ROW_LENGTHS if fixed >= length), length)
        texts: list[int] = []
        starts: list[int] = []
        rows = 0
        while lengths and rows < max(1, budget // length):
            space = length
            while fitting := bisect_right(lengths, space):
                size = lengths[fitting - 1]
                texts.append(waiting[size].pop())
                starts.append((rows + 1) * length - space)
                space = space - size if share_rows else -1
                if not waiting[size]:
                    del lengths[fitting - 1]
            rows += 1
        yield _lay_out([ids[text] for text in texts], np.add(texts, first), starts, (rows, length))


def _lay_out(
    ids: Sequence[Sequence[int]],
    texts: NDArray[np.int64],
    starts: Sequence[int],
    shape: tuple[int, int],
) -> Batch:
    lengths = np.fromiter(map(len, ids), np.int64, len(ids))
    owners = np.repeat(np.arange(len(ids)), lengths)
    positions = np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners]
    batch = Batch(
        texts,
        lengths,
        np.array(starts, np.int64),
        ids=np.zeros(shape, np.int32),
        positions=np.zeros(shape, np.int32),
        owners=np.full(shape, PADDING, np.int32),
    )
    slots = batch.starts[owners] + positions
    batch.ids.ravel()[slots] = np.fromiter(chain.from_iterable(ids), np.int32, len(slots))
    batch.positions.ravel()[slots] = positions
    batch.owners.ravel()[slots] = owners
    return batch
