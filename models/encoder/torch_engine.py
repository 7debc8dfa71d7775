"""Keeps a torch device busy: batches are queued ahead, and results are fetched behind."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from models.encoder.engine import Output
from models.encoder.packing import PADDING, Batch
from models.errors import UserError

logger = logging.getLogger(__name__)

BUDGETS = {"cuda": 32768, "mps": 4096, "cpu": 1024}
QUEUED_BATCHES = 4

Network = Callable[[Tensor, Tensor, Tensor, Tensor], tuple[Tensor, Tensor]]
"""From a batch's ids, positions, owners and starts to its pooled vectors and logits."""


class _Queued(NamedTuple):
    texts: NDArray[np.int64]
    vectors: Tensor
    logits: Tensor
    copied: torch.cuda.Event | None

    def result(self) -> Output:
        if self.copied:
            self.copied.synchronize()
        return Output(self.texts, self.vectors.numpy(), self.logits.numpy())


class TorchEngine:
    def __init__(self, network: Network, device: str, description: str, share_rows: bool) -> None:
        self.network = network
        self.description = f"{description} on {device}"
        self.share_rows = share_rows
        self.budget = BUDGETS[device]
        self._device = device

    def run(self, batches: Iterable[Batch]) -> Iterator[Output]:
        queue: deque[_Queued] = deque()
        for batch in batches:
            queue.extend(self._submit(batch))
            while len(queue) > QUEUED_BATCHES:
                yield queue.popleft().result()
        for queued in queue:
            yield queued.result()

    def _submit(self, batch: Batch) -> list[_Queued]:
        """Queues a batch, in halves if it is too large for the device's memory."""
        rows = len(batch.ids)
        if rows == 1 or batch.ids.size <= self.budget:
            try:
                return [self._launch(batch)]
            except RuntimeError as error:
                # MPS raises a plain RuntimeError, not torch.OutOfMemoryError.
                if "out of memory" not in str(error):
                    raise
            if rows == 1:
                raise UserError(
                    f"The {self._device} device has too little free memory for one text. Stop "
                    'what else uses it, or set `device = "cpu"` under [encoder] in newstape.toml.'
                )
            self.budget = batch.ids.size // 2
            logger.warning("Out of memory; going on with batches of %d tokens.", self.budget)
        return [queued for half in batch.halves() for queued in self._submit(half)]

    @torch.inference_mode()
    def _launch(self, batch: Batch) -> _Queued:
        cuda = self._device == "cuda"
        inputs = map(torch.from_numpy, (batch.ids, batch.positions, batch.owners, batch.starts))
        # Only a copy from pinned memory lets the host go on without waiting.
        staged = (tensor.pin_memory() if cuda else tensor for tensor in inputs)
        outputs = self.network(*(t.to(self._device, non_blocking=cuda) for t in staged))
        vectors, logits = (output.float().to("cpu", non_blocking=cuda) for output in outputs)
        copied = torch.cuda.current_stream().record_event() if cuda else None
        return _Queued(batch.texts, vectors, logits, copied)


def pool_tokens(states: Tensor, owners: Tensor, starts: Tensor, pooling: str) -> Tensor:
    """One vector for each text from [tokens, width] states, without waiting for the device."""
    if pooling == "cls":
        return states[starts]
    count = len(starts)
    # Padding is pooled into a spare last row.
    slots = owners.flatten().masked_fill(owners.flatten() == PADDING, count).long()
    states = states.float()
    pooled = states.new_zeros(count + 1, states.shape[1])
    if pooling == "max":
        index = slots[:, None].expand_as(states)
        return pooled.scatter_reduce_(0, index, states, "amax", include_self=False)[:count]
    sizes = states.new_zeros(count + 1).index_add_(0, slots, torch.ones_like(states[:, 0]))
    return pooled.index_add_(0, slots, states)[:count] / sizes[:count, None]
