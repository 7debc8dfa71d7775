"""The one torch training loop."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import nn

from models.encoder.hardware import torch_device
from models.forecast.state import State

CHECK_EVERY, PATIENCE, WARM_UP = 25, 4, 20
AVERAGED_STEPS = 33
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
    decay: float,
    average: bool = False,
    validation_loss: Callable[[], float] | None = None,
) -> float:
    """AdamW for `steps` batches.

    With `average` it ends on a running average of the weights. With a validation loss it ends on
    the best such average, and stops early.
    """
    named = dict(network.named_parameters())
    groups = [
        {"params": [p for name, p in named.items() if "pretrained" not in name], "lr": rate},
        {"params": [p for name, p in named.items() if "pretrained" in name], "lr": PRETRAINED_RATE},
    ]
    optimiser = torch.optim.AdamW(groups, weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / WARM_UP, 1))
    best_loss, best_step, best_weights = math.inf, 0, None
    live = list(named.values())
    averaged = [values.detach().clone() for values in live]
    for step in range(1, steps + 1):
        network.train()
        optimiser.zero_grad()
        torch.autograd.backward(batch_loss())
        nn.utils.clip_grad_norm_(live, 1.0)
        optimiser.step()
        schedule.step()
        if not (average or validation_loss):
            continue
        with torch.no_grad():
            for mean, values in zip(averaged, live, strict=True):
                mean.lerp_(values, min(max(4 / step, 1 / AVERAGED_STEPS), 1))
        if validation_loss and (step % CHECK_EVERY == 0 or step == steps):
            with _standing_in(averaged, live):
                network.eval()
                if (loss := validation_loss()) < best_loss:
                    best_loss, best_step, best_weights = loss, step, weights_of(network)
            if step - best_step >= PATIENCE * CHECK_EVERY:
                break
    if average:
        with _standing_in(averaged, live):
            best_weights = weights_of(network)
    if best_weights:
        load_weights(network, best_weights)
    network.eval()
    return best_loss


@contextmanager
def _standing_in(others: list[torch.Tensor], live: list[nn.Parameter]) -> Iterator[None]:
    own = [values.data for values in live]
    for values, other in zip(live, others, strict=True):
        values.data = other
    with torch.no_grad():
        yield
    for values, kept in zip(live, own, strict=True):
        values.data = kept
