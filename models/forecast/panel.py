"""What a forecaster sees: bars on a grid of days and tickers, and the stories of each cell."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array = NDArray[Any]
T = TypeVar("T")
BARS = ("open", "high", "low", "close", "volume")
DAILY = ("days", "open_at", "close_at", "cutoff_at", *BARS, "jump", "member")


@dataclass(frozen=True, eq=False)
class Texts:
    """Distinct texts, one a row. Nothing here depends on a price or on another text."""

    ids: Array
    words: sparse.csr_array  # the titles, as `tokens.tokenise` gives them
    vectors: Array  # float16 [texts, width]; no columns when the recipe reads no vectors
    sentiment: Array  # 1 to 5; NaN where the encoder has no head
    encoder: str = ""
    extras: dict[str, Array] = field(default_factory=dict)  # what only one variant needs


@dataclass(frozen=True, eq=False)
class Stories:
    """One row for each text under each ticker, in order of day, ticker and publication."""

    day: Array  # row of the first day whose cutoff the story does not miss
    ticker: Array
    text: Array  # row of `Texts`
    published_at: Array  # datetime64, UTC

    def __len__(self) -> int:
        return len(self.day)

    def __getitem__(self, rows: Array | slice) -> "Stories":
        return Stories(self.day[rows], self.ticker[rows], self.text[rows], self.published_at[rows])


@dataclass(frozen=True, eq=False)
class Panel:
    """Consecutive trading days by tickers.

    Row D holds D's bar, known after its close, and the stories known at its cutoff. A feature of
    row D may read that row's stories and session times, and only earlier rows' bars.
    """

    days: Array  # datetime64[D]
    tickers: tuple[str, ...]
    open_at: Array  # datetime64, UTC, as are the next two
    close_at: Array
    cutoff_at: Array
    open: Array  # fully adjusted, [days, tickers], NaN where there is no bar
    high: Array
    low: Array
    close: Array
    volume: Array
    jump: Array  # True where the move into the bar is an unexplained jump, such as a missed split
    member: Array  # True while the ticker is in the universe
    stories: Stories
    texts: Texts
    _memo: dict[object, Any] = field(default_factory=dict, init=False, repr=False)
    _shared: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.days), len(self.tickers)

    def once(self, key: object, compute: Callable[[], T], *, any_stories: bool = False) -> T:
        """Work that targets or recipes share; with `any_stories`, also `keeping`'s panels."""
        memo = self._shared if any_stories else self._memo
        if key not in memo:
            memo[key] = compute()
        result: T = memo[key]
        return result

    def rows(self, start: int, stop: int) -> Self:
        """The days from row `start` up to, not including, row `stop`."""
        start = max(start, 0)
        first, last = np.searchsorted(self.stories.day, [start, stop])
        stories = self.stories[first:last]
        return replace(
            self,
            stories=replace(stories, day=stories.day - start),
            **{name: getattr(self, name)[start:stop] for name in DAILY},
        )

    def at_cutoff(self, row: int, history: int) -> Self:
        """What is known at the cutoff of day `row`, and no more than `history` days before it."""
        known = self.rows(row - history, row + 1)
        blanked = {name: getattr(known, name).copy() for name in (*BARS, "jump")}
        for name, values in blanked.items():
            values[-1] = False if name == "jump" else np.nan
        return replace(known, **blanked)

    def keeping(self, stories: Array | slice) -> Self:
        """The same bars with only some of the stories."""
        kept = replace(self, stories=self.stories[stories])
        object.__setattr__(kept, "_shared", self._shared)
        return kept

    def only(self, tickers: Collection[str]) -> Self:
        chosen = np.isin(self.tickers, list(tickers))
        stories = self.stories[chosen[self.stories.ticker]]
        return replace(
            self,
            tickers=tuple(ticker for ticker in self.tickers if ticker in tickers),
            stories=replace(stories, ticker=(np.cumsum(chosen) - 1)[stories.ticker]),
            **{name: getattr(self, name)[:, chosen] for name in (*BARS, "jump", "member")},
        )

    def stories_from(self, row: int) -> Self:
        return self.keeping(slice(int(np.searchsorted(self.stories.day, row)), None))

    def newest_stories(self, most: int, row: int) -> Self:
        """Without the earliest days' stories, so that at most `most` are left up to day `row`."""
        surplus = int(np.searchsorted(self.stories.day, row, side="right")) - most
        return self.stories_from(self.stories.day[surplus - 1] + 1) if surplus > 0 else self

    @cached_property
    def cell(self) -> Array:
        """Each story's place in a flattened [days, tickers] grid."""
        return self.stories.day.astype(np.int64) * len(self.tickers) + self.stories.ticker

    @cached_property
    def overnight(self) -> Array:
        """Whether each story came after the last close, so that no bar has priced it yet."""
        day = self.stories.day
        after_close: Array = self.stories.published_at >= self.close_at[np.maximum(day - 1, 0)]
        return after_close & (day > 0)

    @cached_property
    def from_newest(self) -> Array:
        """How many stories of its cell were published after each story."""
        ends = np.searchsorted(self.cell, self.cell, side="right")
        return ends - 1 - np.arange(len(self.cell))

    def total(self, weights: Array) -> Array:
        """The sum, in each cell, of one number a story."""
        sums = np.bincount(self.cell, weights, minlength=len(self.days) * len(self.tickers))
        return sums.astype(np.float64).reshape(self.shape)

    def mean_vectors(self, weights: Array | None = None) -> tuple[Array, Array]:
        """The flattened cells that have stories, and the mean vector of each (float32)."""
        weights = np.ones(len(self.stories)) if weights is None else weights
        used = np.flatnonzero(weights)
        cells, row = np.unique(self.cell[used], return_inverse=True)
        share = (weights[used] / np.bincount(row, weights[used])[row]).astype(np.float32)
        means = np.zeros((len(cells), self.texts.vectors.shape[1]), np.float32)
        for start in range(0, len(used), 20_000):  # in float32, all at once would be gigabytes
            part = slice(start, start + 20_000)
            rows = row[part] - row[start]
            pool = sparse.csr_array((share[part], (rows, np.arange(len(rows)))))
            vectors = self.texts.vectors[self.stories.text[used[part]]].astype(np.float32)
            means[row[start] : row[start] + pool.shape[0]] += pool @ vectors
        return cells, means
