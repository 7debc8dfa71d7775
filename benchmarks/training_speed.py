"""Time to a plain training loop's best validation loss, side by side.

    python benchmarks/training_speed.py HOME [--tickers 53] [--days 500]

Both train the paper's Transformer on the same inputs (prices and raw vectors) and are scored alike:
the MSE of the last position of each held-out 50-day window. The plain loop is the paper's:
materialised windows, batch 64, AdamW at 1e-3, a loss on the last position. Its time runs to the end
of its best epoch, and neither clock counts scoring.
"""

import argparse
import time
from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np
import torch
from torch import nn

from models.forecast import scaling
from models.forecast.labels import labels
from models.forecast.learners import make_learner
from models.forecast.learners.networks import sinusoids
from models.forecast.recipe import Training, recipe
from models.forecast.targets import price_inputs, units
from models.forecast.variants import make_variant
from tasks.embedding.encoders import encoder_in_use
from tasks.forecasting.panels import read_panel, with_texts
from tasks.forecasting.settings import ForecastSettings
from warehouse.home import Home
from warehouse.queries import scalar
from warehouse.store import Warehouse

WINDOW = 50


class Plain(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        layer = nn.TransformerEncoderLayer(32, 4, 128, 0.2, batch_first=True, norm_first=True)
        self.projection, self.output = nn.Linear(inputs, 32), nn.Linear(32, 1)
        self.layers = nn.TransformerEncoder(layer, 4, enable_nested_tensor=False)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        return self.output(self.layers(self.projection(windows) + sinusoids(WINDOW))[:, -1])[:, 0]


def read_inputs(args: argparse.Namespace) -> tuple[np.ndarray, np.ndarray, int]:
    wh = Warehouse(Home(args.home))
    with wh.read() as db:
        last = args.last or scalar(db, "SELECT max(day) FROM prices")
        encoder = encoder_in_use(db).key
    panel = read_panel(wh, last, datetime.now(UTC), bar_days=args.days, story_days=args.days)
    panel = panel.only(panel.tickers[:: len(panel.tickers) // args.tickers][: args.tickers])
    panel = with_texts(wh, panel, encoder, [recipe("raw")], ForecastSettings())
    text = make_variant("raw", args.target, Training()).transform(panel)
    inputs = scaling.stack(price_inputs(panel, args.target) | text)
    wanted = units(panel, args.target).learned(labels(panel, args.target))
    wanted[:WINDOW] = np.nan
    split = int(len(wanted) * 0.8)
    scaler = scaling.fit_scaler(inputs[:split].reshape(-1, inputs.shape[-1]))
    return scaling.standardise(inputs, **scaler), wanted, split


def plain_loop(inputs, wanted, split, epochs, seed) -> tuple[float, float]:
    """Its best validation loss, and the seconds that it took to get there."""
    torch.manual_seed(seed)

    def windows(first: int, stop: int) -> tuple[torch.Tensor, torch.Tensor]:
        cells = [(d, t) for d, t in np.argwhere(np.isfinite(wanted)) if first <= d < stop]
        stacked = np.stack([inputs[d - WINDOW + 1 : d + 1, t] for d, t in cells])
        return torch.from_numpy(stacked), torch.tensor([wanted[c] for c in cells]).float()

    held_windows, held_wanted = windows(split, len(wanted))
    started = time.perf_counter()
    loader = torch.utils.data.DataLoader(
        torch.utils.data.TensorDataset(*windows(0, split)), batch_size=64, shuffle=True
    )
    model = Plain(inputs.shape[-1])
    optimiser = torch.optim.AdamW(model.parameters(), 1e-3)
    spent, results = 0.0, []
    for _ in range(epochs):
        model.train()
        for batch, goal in loader:
            optimiser.zero_grad()
            nn.functional.mse_loss(model(batch), goal).backward()
            optimiser.step()
        spent += time.perf_counter() - started
        with torch.no_grad():
            results.append(
                (nn.functional.mse_loss(model.eval()(held_windows), held_wanted).item(), spent)
            )
        started = time.perf_counter()
    print("  plain, by epoch:", ", ".join(f"{loss:.4f} at {s:.1f} s" for loss, s in results))
    return min(results)


def ours(inputs, wanted, split, goal, seed) -> tuple[float, float]:
    """The first budget of steps whose whole fit, from nothing, reaches `goal`."""
    for steps in (25, 50, 75, 100, 150, 200, 300, 400, 600):
        learner = make_learner("transformer", Training(steps=steps, seed=seed))
        started = time.perf_counter()
        learner.fit(inputs[:split], wanted[:split])
        seconds = time.perf_counter() - started
        loss = float(np.nanmean((learner.predict(inputs, split) - wanted[split:]) ** 2))
        if loss <= goal:
            break
    print(f"  newstape: {loss:.4f} at {seconds:.2f} s ({steps} steps)")
    return loss, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--tickers", type=int, default=53)
    parser.add_argument("--days", type=int, default=500)
    parser.add_argument(
        "--last", type=date.fromisoformat, help="The last day. By default, the last with prices."
    )
    parser.add_argument("--target", default="volatility")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    inputs, wanted, split = read_inputs(args)
    make_learner("transformer", Training(steps=1)).fit(inputs[:split], wanted[:split])  # imports
    print(f"inputs {inputs.shape}; no forecast scores {np.nanmean(wanted[split:] ** 2):.4f}")
    for seed in range(args.seeds):
        goal, plain_seconds = plain_loop(inputs, wanted, split, args.epochs, seed)
        loss, seconds = ours(inputs, wanted, split, goal, seed)
        result = f"{plain_seconds / seconds:.1f} times sooner" if loss <= goal else "not reached"
        print(f"seed {seed}: {result}", flush=True)


if __name__ == "__main__":
    main()
