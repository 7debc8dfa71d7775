"""The one torch training loop."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import nn

from models.encoder.hardware import torch_device
from models.forecast.state import State

CHECK_EVERY, PATIENCE, WARM_UP = 25, 4, 20
PRETRAINED_RATE = 1e-5  # for weights under a module named `pretrained`


@contextmanager
def seeded(seed: int) -> Iterator[str]:
    """Yield the device to train on, with torch seeded and its callers' random state kept."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield torch_device()


def weights_of(network: nn.Module) -> State:
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


def load_weights(network: nn.Module, state: State) -> None:
    network.load_state_dict({name: torch.tensor(values) for name, values in state.items()})


def optimise(
    network: nn.Module,
    batch_loss: Callable[[], torch.Tensor],
    *,
    steps: int,
    rate: float,
    decay: float = 0.01,
    validation_loss: Callable[[], float] | None = None,
) -> float:
    """AdamW for `steps` batches. With a validation loss, stop early and keep its best weights."""
    named = dict(network.named_parameters())
    groups = [
        {"params": [p for name, p in named.items() if "pretrained" not in name], "lr": rate},
        {"params": [p for name, p in named.items() if "pretrained" in name], "lr": PRETRAINED_RATE},
    ]
    optimiser = torch.optim.AdamW(groups, weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / WARM_UP, 1))
    best_loss, best_step, best_weights = math.inf, 0, None
    for step in range(1, steps + 1):
        network.train()
        optimiser.zero_grad()
        torch.autograd.backward(batch_loss())
        nn.utils.clip_grad_norm_(named.values(), 1.0)
        optimiser.step()
        schedule.step()
        if validation_loss and (step % CHECK_EVERY == 0 or step == steps):
            network.eval()
            with torch.no_grad():
                loss = validation_loss()
            if loss < best_loss:
                best_loss, best_step, best_weights = loss, step, weights_of(network)
            elif step - best_step >= PATIENCE * CHECK_EVERY:
                break
    if best_weights:
        load_weights(network, best_weights)
    network.eval()
    return best_loss
