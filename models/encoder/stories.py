"""Stored texts as they are encoded: an article too long for the encoder is cut by its summary."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.encoder.encoder import Encoded, Encoder
from models.encoder.tokens import tokenise


class Shard(NamedTuple):
    text_ids: NDArray[np.int64]
    texts: list[str]
    body_starts: NDArray[np.int64]
    """Where the body follows the title in each text; 0 for a post or a headline alone."""
    tickers: list[str]


def encode_stories(
    encoder: Encoder, shard: Shard, advance: Callable[[int], object] | None = None
) -> Encoded:
    texts = list(shard.texts)
    # No text of fewer bytes than this fills the limit, short of a string of single letters.
    least_bytes = 2 * encoder.token_limit
    long = [i for i in np.flatnonzero(shard.body_starts) if len(texts[i].encode()) > least_bytes]
    for index in long:
        (tokens,) = tokenise(encoder.tokenizer, [texts[index]])
        if len(tokens) == encoder.token_limit:
            from models.forecast.summary import summarise

            text, start = texts[index], shard.body_starts[index]
            texts[index] = text[:start] + summarise(text[start:], shard.tickers[index])
    return encoder.encode(texts, advance)
