"""Learners that read a window of days."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from models.forecast.learners.base import Learner
from models.forecast.learners.loop import load_weights, optimise, seeded, weights_of
from models.forecast.learners.networks import (
    LstmCore,
    Network,
    TextNetwork,
    TransformerCore,
    count_parameters,
)
from models.forecast.panel import Array

BATCH, RATE = 16, 2e-3
HELD_OUT_SHARE = 0.15
FINAL_STEPS = 200
WINDOWS_AT_ONCE = 256


class SequenceLearner(Learner):
    """Trains with a loss at every position of a window, so one window teaches fifty days."""

    core: Callable[[int], nn.Module]

    def fit(self, inputs: Array, wanted: Array, text: TextNetwork | None = None) -> None:
        days = np.flatnonzero(np.isfinite(wanted).any(axis=1))
        split = days[int(len(days) * (1 - HELD_OUT_SHARE))]
        row = np.arange(len(wanted))[:, None]
        taught = np.where(row < split - self.training.horizon, wanted, np.nan)
        held_out = np.where(row >= split, wanted, np.nan)
        window = min(self.training.window, len(wanted))
        rng = np.random.default_rng(self.training.seed)
        # Windows that tile the held-out days, from the last one back.
        ends = np.arange(days[-1], split - 1, -window)
        tiles = np.array([(end, ticker) for end in ends for ticker in range(wanted.shape[1])])

        with seeded(self.training.seed) as device:
            network = Network(self.core, inputs.shape[-1], text).to(device)
            features = torch.from_numpy(inputs).to(device)

            def errors(last_cells: Array, labels: Array) -> Tensor:
                rows = np.maximum(last_cells[:, :1] - window + 1, 0) + np.arange(window)
                tickers = last_cells[:, 1:]
                goal = torch.from_numpy(labels[rows, tickers].astype(np.float32)).to(device)
                projected = network.project(features, rows, tickers, self.training.input_dropout)
                forecasts: Tensor = network.core(projected)
                return (forecasts - goal)[goal.isfinite()].square()

            def validation_loss() -> float:
                batches = np.array_split(tiles, len(tiles) // 32 + 1)
                return torch.cat([errors(batch, held_out) for batch in batches]).mean().item()

            def batch_loss(labels: Array) -> Callable[[], Tensor]:
                cells = np.argwhere(np.isfinite(labels))
                return lambda: errors(cells[rng.integers(len(cells), size=BATCH)], labels).mean()

            steps = self.training.steps
            train = partial(optimise, rate=RATE, decay=self.training.decay)
            loss = train(network, batch_loss(taught), steps=steps, validation_loss=validation_loss)
            # The held-out days are the latest, and so the most like those to be forecast.
            train(network, batch_loss(wanted), steps=min(steps, FINAL_STEPS), average=True)
        self.state = weights_of(network)
        self.metrics = {"parameters": count_parameters(network), "validation_loss": loss}

    @torch.no_grad()
    def predict(self, inputs: Array, start: int, text: TextNetwork | None = None) -> Array:
        window, tickers = self.training.window, inputs.shape[1]
        rows = np.maximum(np.arange(start - window + 1, len(inputs)), 0)
        with seeded(self.training.seed) as device:
            network = Network(self.core, inputs.shape[-1], text).to(device).eval()
        load_weights(network, self.state)
        features = torch.from_numpy(inputs).to(device)
        days = torch.stack([network.project(features, rows, np.array(t)) for t in range(tickers)])
        windows = days.unfold(1, window, 1).transpose(2, 3).flatten(0, 1)
        last = torch.cat(
            [network.core(batch)[:, -1] for batch in torch.split(windows, WINDOWS_AT_ONCE)]
        )
        return last.view(tickers, -1).T.cpu().numpy().astype(np.float64)


class Transformer(SequenceLearner):
    core = TransformerCore


class Lstm(SequenceLearner):
    core = LstmCore
