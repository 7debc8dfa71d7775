"""The paper's attention over a day's articles."""

import numpy as np
import torch

from models.forecast.features import Columns
from models.forecast.learners.networks import TextNetwork
from models.forecast.panel import Array, Panel
from models.forecast.scaling import fit_scaler, standardise
from models.forecast.variants.base import Variant

MOST_ARTICLES = 30
KEY_WIDTH = 32  # with full-width keys, the queries alone would outnumber the forecaster's weights
SAMPLE = 10_000


def _keys(panel: Panel) -> Array:
    return panel.texts.extras.get("keys", panel.texts.vectors)


class Attention(Variant):
    """A softmax of each stock's learned query against the articles' keys weighs their vectors.

    Keys are a second encoder's vectors if one is set, on their main principal components.
    """

    def fit(self, known: Panel) -> Columns:
        sample = known.stories.text[:: len(known.stories) // SAMPLE + 1]
        keys = _keys(known)[sample].astype(np.float32)
        variance, axes = np.linalg.eigh(np.cov(keys, rowvar=False))
        self.state = fit_scaler(known.texts.vectors[sample].astype(np.float32)) | {
            "key_centre": keys.mean(axis=0),
            "key_axes": (axes[:, -KEY_WIDTH:] / np.sqrt(variance[-KEY_WIDTH:].mean() + 1e-12)),
            "tickers": np.array(known.tickers)[np.unique(known.stories.ticker)],
        }
        return {}

    def network(self, panel: Panel) -> "AttentionPool":
        return AttentionPool(panel.keeping(panel.from_newest < MOST_ARTICLES), self.state)


class AttentionPool(TextNetwork):
    def __init__(self, panel: Panel, state: dict[str, Array]) -> None:
        super().__init__(width=panel.texts.vectors.shape[1])
        self.panel, self.state = panel, state
        trained = {ticker: row for row, ticker in enumerate(state["tickers"])}
        # The last query is never trained, so a new ticker gets the plain mean of its articles.
        self.query_row = np.array([trained.get(ticker, len(trained)) for ticker in panel.tickers])
        self.queries = torch.nn.Parameter(torch.zeros(len(trained) + 1, state["key_axes"].shape[1]))

    def forward(self, cells: Array) -> torch.Tensor:
        first, last = np.searchsorted(self.panel.cell, [cells, cells + 1])
        owner = np.repeat(np.arange(len(cells)), last - first)
        stories = self.panel.stories[
            np.arange(len(owner)) + (last - np.cumsum(last - first))[owner]
        ]
        state = self.state
        keys = (_keys(self.panel)[stories.text] - state["key_centre"]) @ state["key_axes"].astype(
            "f4"
        )
        values = self.panel.texts.vectors[stories.text].astype(np.float32)
        queries = self.queries.index_select(0, self.tensor(self.query_row[stories.ticker]))
        weights = (self.tensor(keys) * queries).sum(dim=1, keepdim=True).clamp(-20, 20).exp()
        weighted = weights * self.tensor(standardise(values, state["centre"], state["gain"]))
        into = self.tensor(owner)
        sums = weights.new_zeros(len(cells), self.width).index_add(0, into, weighted)
        return sums / weights.new_full((len(cells), 1), 1e-12).index_add(0, into, weights)
