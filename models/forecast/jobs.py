"""Fits as jobs of arrays in and arrays out, which is what the `gpu` pool runs."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
from scipy import sparse

from models.forecast.forecaster import Forecaster
from models.forecast.panel import DAILY, Panel, Stories, Texts
from models.forecast.recipe import Training, recipe
from models.forecast.state import State, nest, part
from models.forecast.tokens import WORDS


def pack(panel: Panel) -> State:
    texts = panel.texts
    return {
        **{name: getattr(panel, name) for name in DAILY},
        **nest("stories", vars(panel.stories)),
        **nest("extras", texts.extras),
        "tickers": np.array(panel.tickers),
        "ids": texts.ids,
        "words": texts.words.indices,
        "word_ends": texts.words.indptr,
        "vectors": texts.vectors,
        "sentiment": texts.sentiment,
        "encoder": np.array(texts.encoder),
    }


def unpack(arrays: State) -> Panel:
    words = sparse.csr_array(
        (np.ones(len(arrays["words"]), np.int8), arrays["words"], arrays["word_ends"]),
        shape=(len(arrays["ids"]), WORDS),
    )
    return Panel(
        **{name: arrays[name] for name in DAILY},
        tickers=tuple(arrays["tickers"].tolist()),
        stories=Stories(*(arrays[f"stories/{column.name}"] for column in fields(Stories))),
        texts=Texts(
            arrays["ids"],
            words,
            arrays["vectors"],
            arrays["sentiment"],
            str(arrays["encoder"]),
            part("extras", arrays),
        ),
    )


def fit_models(
    arrays: State, *, wanted: Sequence[Sequence[str]], training: dict[str, Any]
) -> State:
    """Fit each (recipe, target) at the panel's last cutoff. States are nested by position."""
    settings, panel = Training(**training), unpack(arrays)
    known = panel.at_cutoff(len(panel.days) - 1, settings.history)
    states: State = {}
    for position, (name, target) in enumerate(wanted):
        states |= nest(str(position), Forecaster(recipe(name), target, settings).fit(known).state())
    return states
