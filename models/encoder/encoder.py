"""One pass over a text gives its vector and, where the checkpoint has a head, its sentiment."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models.encoder.checkpoint import Checkpoint, find_checkpoint
from models.encoder.engine import Engine, Floats
from models.encoder.tokens import Batch, load_tokenizer, pack, tokenise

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
        self.tokenizer.enable_truncation(checkpoint.token_limit(max_tokens))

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
        odds = np.exp(logits - logits.max(axis=1, keepdims=True, initial=-np.inf))
        probabilities = odds / odds.sum(axis=1, keepdims=True)
        scale = sentiment_scale(self.labels)
        if scale is None:
            return Encoded(vectors, probabilities, np.full(len(texts), np.nan, np.float32))
        return Encoded(vectors, probabilities, (probabilities @ scale).clip(1, 5))

    def _batches(self, texts: Sequence[str]) -> Iterator[Batch]:
        def prepare(start: int) -> list[Batch]:
            ids = tokenise(self.tokenizer, texts[start : start + CHUNK_TEXTS])
            return list(pack(ids, self.engine.budget, start))

        with ThreadPoolExecutor(1) as background:
            coming = background.submit(prepare, 0)
            for start in range(0, len(texts), CHUNK_TEXTS):
                ready, coming = coming.result(), background.submit(prepare, start + CHUNK_TEXTS)
                yield from ready


def load_encoder(
    name: str | Path | Checkpoint,
    *,
    max_tokens: int = 0,
    device: str = "auto",
    precision: str = "auto",
) -> Encoder:
    """Loads a hub checkpoint or a folder, or raises `UserError`. Nothing is ever substituted."""
    import torch

    from models.encoder.hardware import cpu_has_bf16, torch_device
    from models.encoder.reference import ReferenceEngine

    checkpoint = name if isinstance(name, Checkpoint) else find_checkpoint(str(name))
    device = torch_device(device)
    dtype = torch.float16 if device != "cpu" else torch.bfloat16
    if precision == "full" or (device == "cpu" and not cpu_has_bf16()):
        dtype = torch.float32
    return Encoder(checkpoint, ReferenceEngine(checkpoint, device, dtype), max_tokens)
