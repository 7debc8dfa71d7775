"""The paper's Transformer and an LSTM, both causal and both sized to one parameter budget."""

import math
from bisect import bisect
from collections.abc import Callable

import torch
from torch import Tensor, nn

from models.forecast.panel import Array

WIDTH, LAYERS, HEADS, DROPOUT = 32, 4, 4, 0.2
# The paper's network on prices alone, whose feed-forward width is 128.
PARAMETER_BUDGET = 51_000
NARROWEST = 8


class TextNetwork(nn.Module):
    """Trainable inputs: `forward` maps flattened [days, tickers] cells to vectors of `width`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def tensor(self, values: Array) -> Tensor:
        return torch.from_numpy(values).to(next(self.parameters()).device)


class Block(nn.Module):
    """A pre-norm Transformer layer in which no day attends to a later one."""

    def __init__(self, feed_forward: int) -> None:
        super().__init__()
        self.to_heads = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.from_heads = nn.Linear(WIDTH, WIDTH)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(WIDTH),
            nn.Linear(WIDTH, feed_forward),
            nn.ReLU(),
            nn.Linear(feed_forward, WIDTH),
        )
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, days: Tensor) -> Tensor:
        query, key, value = self.to_heads(days).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        heads = nn.functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        days = days + self.dropout(self.from_heads(heads.transpose(1, 2).flatten(2)))
        mixed: Tensor = days + self.dropout(self.feed_forward(days))
        return mixed


def sinusoids(length: int) -> Tensor:
    rates = torch.exp(torch.arange(0, WIDTH, 2) * (-math.log(10_000) / WIDTH))
    angles = torch.arange(length)[:, None] * rates
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


def _silent_output(width: int) -> nn.Linear:
    """It starts at no forecast, which is nearly right, so no steps go to unlearning noise."""
    output = nn.Linear(width, 1)
    for values in output.parameters():
        nn.init.zeros_(values)
    return output


class TransformerCore(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.blocks = nn.Sequential(*(Block(size) for _ in range(LAYERS)))
        self.output = _silent_output(WIDTH)

    def forward(self, days: Tensor) -> Tensor:
        forecasts: Tensor = self.output(self.blocks(days + sinusoids(days.shape[1]).to(days)))
        return forecasts[..., 0]


class LstmCore(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(WIDTH, size, num_layers=2, dropout=DROPOUT, batch_first=True)
        self.output = _silent_output(size)

    def forward(self, days: Tensor) -> Tensor:
        forecasts: Tensor = self.output(self.lstm(days)[0])
        return forecasts[..., 0]


def count_parameters(module: nn.Module) -> int:
    """Trained from scratch, so an encoder's own layer is not counted."""
    return sum(p.numel() for name, p in module.named_parameters() if "pretrained" not in name)


class Network(nn.Module):
    """Projects each day's inputs once, then reads windows of the projections.

    Wide text inputs spend parameters on the projection, so the core shrinks to keep the total.
    """

    def __init__(self, core: Callable[[int], nn.Module], inputs: int, text: TextNetwork | None):
        super().__init__()
        self.text = text
        self.projection = nn.Linear(inputs + (text.width if text else 0), WIDTH)
        self.projection.weight.data *= 0.1
        self.core = core(_size_for(core, PARAMETER_BUDGET - count_parameters(self)))

    def project(self, inputs: Tensor, days: Array, tickers: Array, dropout: float = 0) -> Tensor:
        """The projections at these places of the [days, tickers, width] `inputs`."""
        cells = days * inputs.shape[1] + tickers
        rows = inputs.flatten(0, 1)[torch.from_numpy(cells.ravel())]
        if self.text:
            rows = torch.cat([rows, self.text(cells.ravel())], dim=1)
        rows = rows.view(*cells.shape, -1)
        if self.training and dropout:  # the same inputs throughout a window
            rows = rows * nn.functional.dropout(torch.ones_like(rows[..., :1, :]), dropout)
        projected: Tensor = self.projection(rows)
        return projected


def _size_for(core: Callable[[int], nn.Module], budget: int) -> int:
    def parameters(size: int) -> int:
        with torch.device("meta"):
            return count_parameters(core(size))

    return NARROWEST + bisect(range(NARROWEST, 256), budget, key=parameters)
