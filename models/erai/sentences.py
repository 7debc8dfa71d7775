"""The two features that need a neural classifier, summed over the sentences of an English post."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.erai.text import sentences
from models.errors import UserError

# What each label is worth, by its lower-case name.
WORTH: Mapping[str, Mapping[str, float]] = {
    "fls": {"specific fls": 1, "non-specific fls": 0.5, "not fls": -1},
    "finbert_tone": {"positive": 1, "negative": -1, "neutral": 0},
}


def label_worth(feature: str, labels: Sequence[str]) -> NDArray[np.float64]:
    if not labels or not set(labels) <= set(WORTH[feature]):
        raise UserError(
            f"its labels are [{', '.join(labels)}], not among [{', '.join(WORTH[feature])}]"
        )
    return np.array([WORTH[feature][label] for label in labels], dtype=float)


def sum_sentences(
    probabilities: NDArray[np.floating], worth: NDArray[np.float64], per_text: Sequence[int]
) -> NDArray[np.float64]:
    """Each sentence adds its winning label's probability, times what that label is worth."""
    added = probabilities.max(axis=1) * worth[probabilities.argmax(axis=1)]
    owner = np.repeat(np.arange(len(per_text)), per_text)
    return np.bincount(owner, added, minlength=len(per_text)).astype(float)


def score_shard(
    arrays: dict[str, NDArray[Any]], *, checkpoint: str | Path, feature: str
) -> dict[str, NDArray[Any]]:
    """A job of the `gpu` pool: `feature` for each text that `shard_arrays` packed."""
    from models.encoder import load_encoder

    split = [sentences(text) for text in json.loads(arrays["texts"].tobytes())]
    flat = [sentence for text in split for sentence in text]
    encoder = load_encoder(checkpoint)
    found = encoder.encode(flat).probabilities if flat else np.empty((0, len(encoder.labels)))
    scores = sum_sentences(found, label_worth(feature, encoder.labels), list(map(len, split)))
    return {"text_ids": arrays["text_ids"], "scores": scores}
