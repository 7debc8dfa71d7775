"""Encoding as a job of the `gpu` pool: arrays in, arrays out."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.encoder.encoder import load_encoder
from models.encoder.stories import Shard, encode_stories


def shard_arrays(text_ids: NDArray[np.int64], texts: Sequence[str]) -> dict[str, NDArray[Any]]:
    # NumPy would pad every string to the length of the longest.
    listing = json.dumps(texts, ensure_ascii=False).encode()
    return {"text_ids": text_ids, "texts": np.frombuffer(listing, np.uint8)}


def story_arrays(shard: Shard) -> dict[str, NDArray[Any]]:
    extra = {"body_starts": shard.body_starts, "tickers": np.array(shard.tickers)}
    return shard_arrays(shard.text_ids, shard.texts) | extra


def encode_shard(
    arrays: dict[str, NDArray[Any]], *, checkpoint: str | Path, max_tokens: int, precision: str
) -> dict[str, NDArray[Any]]:
    """Encodes what `story_arrays` packed, on the best device of the machine that runs it."""
    encoder = load_encoder(checkpoint, max_tokens=max_tokens, precision=precision)
    texts, tickers = json.loads(arrays["texts"].tobytes()), arrays["tickers"].tolist()
    shard = Shard(arrays["text_ids"], texts, arrays["body_starts"], tickers)
    encoded = encode_stories(encoder, shard)
    return {
        "text_ids": arrays["text_ids"],
        "vectors": encoded.vectors,
        "sentiment": encoded.sentiment,
        "revision": np.array(encoder.checkpoint.revision),
        "engine": np.array(encoder.engine.description),
    }
