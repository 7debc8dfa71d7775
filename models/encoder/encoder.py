"""One pass over a text gives its vector and, where the checkpoint has a head, its sentiment."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding

from models.encoder.checkpoint import Checkpoint, find_checkpoint
from models.encoder.engine import Engine, Floats, softmax
from models.encoder.hardware import torch_device, torch_dtype
from models.encoder.packing import Batch, pack
from models.encoder.tokens import load_tokenizer, tokenise
from models.encoder.weights import is_plain_bert, read_bert
from models.errors import UserError

if TYPE_CHECKING:
    from models.encoder.torch_engine import TorchEngine

SENTIMENTS = {"negative": 1, "bearish": 1, "neutral": 3, "positive": 5, "bullish": 5}
# Texts are sorted by length within a chunk, while the next chunk is being tokenised.
CHUNK_TEXTS = 8192


@dataclass(frozen=True)
class Encoded:
    """One row for each text, in the order given."""

    vectors: NDArray[np.float16]
    probabilities: Floats
    """One column for each of the encoder's `labels`."""
    sentiment: Floats
    """From 1 (negative) to 5 (positive); NaN where the labels are not sentiments."""


def sentiment_scale(labels: Sequence[str]) -> Floats | None:
    """The score of each label, if they are all sentiments."""
    if labels and all(label in SENTIMENTS for label in labels):
        return np.array([SENTIMENTS[label] for label in labels], np.float32)
    return None


class Encoder:
    def __init__(self, checkpoint: Checkpoint, engine: Engine, max_tokens: int = 0) -> None:
        self.checkpoint = checkpoint
        self.engine = engine
        self.key = checkpoint.key(max_tokens)
        self.width = checkpoint.width
        self.labels = checkpoint.labels
        self.tokenizer = load_tokenizer(checkpoint)
        self.token_limit = checkpoint.token_limit(max_tokens)
        self.tokenizer.enable_truncation(self.token_limit)

    def encode(
        self, texts: Sequence[str], advance: Callable[[int], object] | None = None
    ) -> Encoded:
        """Encodes every text. `advance` is told how many more are done after each batch."""
        vectors = np.empty((len(texts), self.width), np.float16)
        logits = np.empty((len(texts), len(self.labels)), np.float32)
        normalised = self.checkpoint.normalised
        for rows, pooled, head in self.engine.run(self._batches(texts)):
            if not (np.isfinite(pooled).all() and np.isfinite(head).all()):
                raise self.checkpoint.unusable(
                    f"it gives values that are not numbers with {self.engine.description} "
                    '(`precision = "full"` cures an overflow)'
                )
            if normalised:
                pooled = pooled / np.linalg.norm(pooled, axis=1, keepdims=True).clip(1e-12)
            vectors[rows], logits[rows] = pooled, head
            if advance:
                advance(len(rows))

        probabilities = softmax(logits)
        scale = sentiment_scale(self.labels)
        if scale is None:
            return Encoded(vectors, probabilities, np.full(len(texts), np.nan, np.float32))
        return Encoded(vectors, probabilities, (probabilities @ scale).clip(1, 5))

    def _batches(self, texts: Sequence[str]) -> Iterator[Batch]:
        def chunk(start: int) -> list[Encoding]:
            return tokenise(self.tokenizer, texts[start : start + CHUNK_TEXTS])

        # Packing stays in this thread: in another it would hold Python's lock between kernels.
        with ThreadPoolExecutor(1) as background:
            coming = background.submit(chunk, 0)
            for start in range(0, len(texts), CHUNK_TEXTS):
                ready, coming = coming.result(), background.submit(chunk, start + CHUNK_TEXTS)
                ids, engine = [encoding.ids for encoding in ready], self.engine
                yield from pack(ids, engine.budget, first=start, share_rows=engine.share_rows)


def load_encoder(
    name: str | Path | Checkpoint,
    *,
    max_tokens: int = 0,
    device: str = "auto",
    precision: str = "auto",
) -> Encoder:
    """Loads a hub checkpoint or a folder, or raises `UserError`. Nothing is ever substituted."""
    checkpoint = name if isinstance(name, Checkpoint) else find_checkpoint(str(name))
    return Encoder(checkpoint, _engine(checkpoint, torch_device(device), precision), max_tokens)


def _engine(checkpoint: Checkpoint, device: str, precision: str) -> Engine:
    plain = is_plain_bert(checkpoint)
    if precision == "int8" and not (plain and device == "cpu"):
        raise UserError(
            "int8 runs BERT, DistilBERT and RoBERTa on the CPU only. "
            'Set `precision = "auto"` under [encoder] in newstape.toml.'
        )
    if plain and device == "cpu":
        from models.encoder.cpu.engine import load_cpu_engine

        return load_cpu_engine(checkpoint, precision)
    return torch_engine(checkpoint, device, precision)


def torch_engine(checkpoint: Checkpoint, device: str, precision: str) -> "TorchEngine":
    """The engine of GPUs, and of architectures that the CPU's own engine does not know."""
    from models.encoder.reference import TransformersNetwork
    from models.encoder.torch_bert import PackedBert
    from models.encoder.torch_engine import TorchEngine

    dtype = torch_dtype(device, precision)
    arithmetic = str(dtype).removeprefix("torch.")
    if is_plain_bert(checkpoint):
        packed = PackedBert(read_bert(checkpoint), device, dtype)
        return TorchEngine(packed, device, f"packed torch {arithmetic}", share_rows=True)
    general = TransformersNetwork(checkpoint, device, dtype)
    return TorchEngine(general, device, f"transformers {arithmetic}", share_rows=False)
