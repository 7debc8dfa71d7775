"""Reads what the drift check needs, as it was known at a day's cutoff."""

import hashlib
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection
from numpy.typing import NDArray

from models.drift import news, prices, skill
from models.drift.changes import Reading
from warehouse.queries import sql

TEXTS_PER_DAY = 64

_DAYS = "SELECT day FROM sessions WHERE day BETWEEN $first AND $last ORDER BY day"
_FORECASTS = """
    SELECT day, target, value FROM forecasts
    WHERE day BETWEEN $first AND $last AND NOT preview ORDER BY ALL
"""


@dataclass(frozen=True)
class Evidence:
    """Frames whose `day` is the trading day at whose cutoff a row became known."""

    days: pd.Index
    bars: pd.DataFrame
    counts: pd.DataFrame
    texts: pd.DataFrame
    forecasts: pd.DataFrame
    results: pd.DataFrame

    @property
    def encoded(self) -> pd.DataFrame:
        """The sampled texts that have a vector."""
        return self.texts[self.texts["encoded"]]

    def digest(self, *settings: object) -> str:
        """Changes when the evidence or the settings do."""
        # Parallel sums differ in their last bits from one query to the next.
        results = self.results.select_dtypes("number").astype(np.float32)
        frames = (self.bars, self.counts, self.texts, self.forecasts, results)
        sums = [int(pd.util.hash_pandas_object(frame, index=False).sum()) for frame in frames]
        return hashlib.sha256(repr((sums, settings)).encode()).hexdigest()

    def readings(
        self, vectors: NDArray[np.floating], sentiment: NDArray[np.floating]
    ) -> list[Reading]:
        """Every subject that has data. `vectors` and `sentiment` follow the rows of `encoded`."""
        return [
            *prices.read_prices(self.bars),
            *news.read_volume(self.counts, self.days),
            *news.read_language(self.texts),
            *news.read_meaning(self.encoded.assign(sentiment=sentiment), vectors),
            *skill.read_forecasts(self.forecasts, self.results),
        ]


def gather(db: DuckDBPyConnection, encoder: str, first: date, last: date) -> Evidence:
    """The evidence of the trading days from `first` to `last`, whose cutoff must have passed."""

    def frame(query: str, **more: object) -> pd.DataFrame:
        return db.execute(query, {"first": first, "last": last, **more}).df()

    return Evidence(
        days=pd.Index(frame(_DAYS)["day"]),
        bars=frame(sql(__file__, "bars")),
        counts=frame(sql(__file__, "counts")),
        texts=frame(sql(__file__, "texts"), encoder=encoder, per_day=TEXTS_PER_DAY),
        forecasts=frame(_FORECASTS),
        results=frame(sql(__file__, "results")),
    )
