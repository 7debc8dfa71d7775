"""The encoder's last layer, trained together with the forecaster."""

import numpy as np
import torch
from torch import Tensor, nn

from models.forecast.features import Columns
from models.forecast.learners.loop import load_weights
from models.forecast.learners.networks import TextNetwork
from models.forecast.lower_layers import LINEARS, NORMS
from models.forecast.panel import Array, Panel
from models.forecast.scaling import fit_scaler
from models.forecast.state import State, part
from models.forecast.variants.base import Variant

SAMPLE = 1000


class CoFineTuned(Variant):
    """The CLS vector of each day's newest story.

    The paper gave this up as too slow. Here the frozen layers run once, and the last computes
    only the CLS position, which costs about as much as one token.
    """

    def fit(self, known: Panel) -> Columns:
        cells = np.unique(known.cell)
        with torch.no_grad():
            vectors = LastLayer(known, {}).read(cells[:: len(cells) // SAMPLE + 1])
        self.state = fit_scaler(vectors.numpy())
        return {}

    def network(self, panel: Panel) -> "LastLayer":
        return LastLayer(panel, self.state)


class LastLayer(TextNetwork):
    def __init__(self, panel: Panel, scaler: State) -> None:
        self.extras, self.scaler = panel.texts.extras, scaler
        super().__init__(width=self.extras["states"].shape[-1])
        newest = panel.from_newest == 0
        self.state_of_cell = np.full(panel.member.size, -1)
        rows = np.searchsorted(self.extras["state_rows"], panel.stories.text[newest])
        self.state_of_cell[panel.cell[newest]] = rows
        weights, epsilon = part("last_layer", self.extras), float(self.extras["epsilon"])
        self.pretrained = nn.ModuleDict(
            {name: nn.Linear(*weights[f"{name}.weight"].shape[::-1]) for name in LINEARS}
            | {name: nn.LayerNorm(self.width, epsilon) for name in NORMS}
        )
        load_weights(self.pretrained, weights)

    def read(self, cells: Array) -> Tensor:
        """The layer's output at the CLS position, for cells that have a story."""
        layer, heads, rows = self.pretrained, int(self.extras["heads"]), self.state_of_cell[cells]
        tokens = self.tensor(self.extras["states"][rows]).float()
        padding = self.tensor(np.arange(tokens.shape[1]) >= self.extras["lengths"][rows, None])
        # With one query, the key and value maps can be applied to it and not to every token.
        keys, values = (
            layer.get_parameter(f"{name}.weight").view(heads, -1, self.width)
            for name in ("key", "value")
        )
        query = layer["query"](tokens[:, 0]).unflatten(1, (heads, -1)) / keys.shape[1] ** 0.5
        scores = torch.einsum("nhd,hdw->nhw", query, keys) @ tokens.transpose(1, 2)
        attended = scores.masked_fill(padding[:, None], -torch.inf).softmax(dim=-1) @ tokens
        joined = torch.einsum("nhw,hdw->nhd", attended, values).flatten(1)
        mixed = layer["mixed_norm"](
            tokens[:, 0] + layer["mix"](joined + layer["value"].get_parameter("bias"))
        )
        widened = nn.functional.gelu(layer["widen"](mixed))
        output: Tensor = layer["output_norm"](mixed + layer["narrow"](widened))
        return output

    def forward(self, cells: Array) -> Tensor:
        with_story = np.flatnonzero(self.state_of_cell[cells] >= 0)
        centre, gain = self.tensor(self.scaler["centre"]), self.tensor(self.scaler["gain"])
        vectors = (self.read(cells[with_story]) - centre) * gain
        return vectors.new_zeros(len(cells), self.width).index_add(
            0, self.tensor(with_story), vectors
        )
