"""Stories as bags of phrases, in which the company's own name is one shared word."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from models.forecast.panel import Array, Panel
from models.forecast.tokens import WORDS

PHRASE_BITS = 20
OWN_NAME = 1
NEAR = 4  # words after the name that are taken to be about it
# A name is in at least this share of a ticker's headlines, and this many times rarer elsewhere.
NAME_SHARE, NAME_LIFT, NAME_COUNT = 0.06, 25, 5


def _words(panel: Panel) -> tuple[Array, Array, Array]:
    """Every word of every story, with its story and its position there."""
    words = panel.texts.words[panel.stories.text]
    story = np.repeat(np.arange(len(panel.stories), dtype=np.int32), np.diff(words.indptr))
    return words.indices.astype(np.int64), story, np.arange(len(story)) - words.indptr[story]


def find_names(panel: Panel) -> dict[str, Array]:
    """The words that single out each ticker, such as "apple" and "iphone". It reads no price."""
    word, story, _ = _words(panel)
    pairs, count = np.unique(
        panel.stories.ticker[story].astype(np.int64) * WORDS + word, return_counts=True
    )
    ticker, word = np.divmod(pairs, WORDS)
    stories = np.bincount(panel.stories.ticker)
    share = count / stories[ticker]
    _, same_word = np.unique(word, return_inverse=True)
    others = int(np.count_nonzero(stories)) - 1
    elsewhere = (np.bincount(same_word, share)[same_word] - share) / max(others, 1)
    is_name = (share > NAME_SHARE) & (share > NAME_LIFT * elsewhere) & (count >= NAME_COUNT)
    is_name &= others > 1
    return {"named": np.array(panel.tickers)[ticker[is_name]], "names": word[is_name]}


@dataclass(frozen=True)
class Phrases:
    """`counts` is [stories, hashed phrases]; `weight` is how much each story should matter."""

    counts: sparse.csr_array
    weight: Array
    age: Array  # hours before the cutoff
    leads: Array  # the headline opens with the company's name


def read_phrases(panel: Panel, named: Array, names: Array) -> Phrases:
    """Words, pairs of words, and the words just after the company's name."""
    word, story, position = _words(panel)
    column = {ticker: index for index, ticker in enumerate(panel.tickers)}
    known = [column[t] * WORDS + n for t, n in zip(named, names, strict=True) if t in column]
    is_name = np.isin(word, names, kind="table")
    owner = panel.stories.ticker[story[is_name]].astype(np.int64)
    is_name[is_name] = np.isin(owner * WORDS + word[is_name], known)
    first_named = np.full(len(panel.stories), np.inf)
    np.minimum.at(first_named, story[is_name], position[is_name].astype(float))

    kept = ~(is_name & np.roll(is_name, 1) & (position > 0))  # "Home Depot (HD)" is one name
    word, story, is_name = np.where(is_name, OWN_NAME, word)[kept], story[kept], is_name[kept]
    place = np.arange(len(word))
    last_name = np.maximum.accumulate(np.where(is_name, place, -NEAR - 1))
    near = ~is_name & (place - last_name <= NEAR) & (story[np.maximum(last_name, 0)] == story)
    pair = story[1:] == story[:-1]
    rows = np.concatenate([story, story[1:][pair], story[near]])
    columns = np.concatenate(
        [_hash(word, 0), _hash((word[:-1] * WORDS + word[1:])[pair], 1), _hash(word[near], 2)]
    )
    order = np.argsort(rows, kind="stable")
    ends = np.r_[0, np.cumsum(np.bincount(rows, minlength=len(panel.stories)))]
    counts = sparse.csr_array(
        (np.ones(len(rows), np.float32), columns[order], ends.astype(np.int32)),
        shape=(len(panel.stories), 2**PHRASE_BITS),
    )

    leads = first_named <= 1
    relevance = np.select([leads, np.isfinite(first_named)], [1.0, 0.7], 0.4)
    waited = panel.cutoff_at[panel.stories.day] - panel.stories.published_at
    age = np.maximum(waited / np.timedelta64(1, "h"), 0)
    freshness = np.where(panel.overnight, 0.5 + np.exp(-age / 4), 1.0)
    return Phrases(counts, relevance * freshness, age, leads)


def _hash(values: Array, kind: int) -> Array:
    mixed = (values + (kind << 50)).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed >> np.uint64(64 - PHRASE_BITS)).astype(np.int32)
