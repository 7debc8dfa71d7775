"""Compiles a graph for this processor, and runs one batch on each core."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np
import openvino as ov
from numpy.typing import NDArray

from models.encoder.engine import Output
from models.encoder.hardware import cpu_threads
from models.encoder.packing import Batch


@cache
def _core() -> ov.Core:
    return ov.Core()


def has_bf16() -> bool:
    return "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def compile_graph(graph: ov.Model | Path, floats: str, streams: int) -> ov.CompiledModel:
    settings = {
        "INFERENCE_PRECISION_HINT": floats,
        "INFERENCE_NUM_THREADS": cpu_threads(),
        "NUM_STREAMS": streams,
        "ENABLE_HYPER_THREADING": True,
        # Pinned threads of two processes would fight over the same cores.
        "ENABLE_CPU_PINNING": False,
    }
    return _core().compile_model(graph, "CPU", settings)


def feed(batch: Batch) -> list[NDArray[np.int32]]:
    # Rounding up the number of texts keeps the shapes few.
    starts = np.pad(batch.starts, (0, -len(batch.starts) % 8)).astype(np.int32)
    return [batch.ids, batch.positions, batch.owners, starts]


class CpuEngine:
    """Cores that each work on a small batch of their own never wait for one another."""

    budget = 384
    share_rows = True

    def __init__(self, graph: ov.Model | Path, arithmetic: str, pooling: str) -> None:
        self.description = f"OpenVINO {arithmetic} on cpu"
        self._pooling = pooling
        self._streams = cpu_threads()
        model = compile_graph(graph, "bf16" if arithmetic == "bf16" else "f32", self._streams)
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(self._streams):
            self._idle.put(model.create_infer_request())

    def run(self, batches: Iterable[Batch]) -> Iterator[Output]:
        running: deque[Future[Output]] = deque()
        with ThreadPoolExecutor(self._streams) as cores:
            for batch in batches:
                running.append(cores.submit(self._forward, batch))
                if len(running) > 2 * self._streams:
                    yield running.popleft().result()
            for future in running:
                yield future.result()

    def _forward(self, batch: Batch) -> Output:
        request = self._idle.get()
        try:
            states, *head = request.infer(feed(batch)).to_tuple()
        finally:
            self._idle.put(request)
        count = len(batch.texts)
        states = states.reshape(-1, states.shape[-1])
        if self._pooling == "cls":
            vectors = states[:count]
        else:
            pool = np.mean if self._pooling == "mean" else np.max
            spans = zip(batch.starts, batch.starts + batch.lengths, strict=True)
            vectors = np.stack([pool(states[start:end], axis=0) for start, end in spans])
        return Output(batch.texts, vectors, head[0][0, :count] if head else vectors[:, :0])
