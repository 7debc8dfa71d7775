"""The fixed rankers. Every ranker is a weighted sum of features, and higher is better."""

from collections.abc import Mapping
from typing import Literal

Metric = Literal["mpp", "ml"]
METRICS: tuple[Metric, ...] = ("mpp", "ml")
RANKERS = ("default", "rule", "length", "base-1", "bayesdcm-2", "multinomial-3")
Weights = dict[str, float]

# What each feature is made from, where that can be missing.
INGREDIENTS: Mapping[str, tuple[str, ...]] = {
    "side": ("stance",),
    "volatility": ("prices",),
    "vector": ("vectors",),
    "fls": ("FinBERT-FLS",),
    "pro": ("expertise lexicon",),
    "word": ("market lexicon",),
    "conviction": ("market lexicon",),
    "tone_along": ("FinBERT-tone", "tone lexicon"),
    "pro_dcm": ("expertise lexicon", "expertise weights"),
    "pro_multinomial": ("expertise lexicon", "expertise weights"),
    "word_dcm": ("market lexicon", "market weights"),
    "word_multinomial": ("market lexicon", "market weights"),
    "tone_dcm": ("FinBERT-tone", "tone lexicon", "tone weights"),
    "tone_multinomial": ("FinBERT-tone", "tone lexicon", "tone weights"),
}

# The features that are read from the words or the vector of a post.
TEXT_FEATURES = ("len", "pro", "word", "fls", "pos", "conviction", "tone_along", "vector")


def direction(metric: Metric) -> int:
    """Volatility raises the potential profit and deepens the loss."""
    return 1 if metric == "mpp" else -1


def fixed_rankers(metric: Metric) -> dict[str, Weights]:
    """The paper's four rankers, and the rule that reads no text: bullish first, then by range."""
    return {
        "rule": {"side": 10, "volatility": direction(metric)},
        "length": {"subwords": 1},
        "base-1": {"len": 1, "pro": 1, "word": 1, "fls": 1},
        "bayesdcm-2": {"len": 1, "pro_dcm": 1, "word_dcm": 1, "fls": 1, "tone_dcm": 1, "pos": 1},
        "multinomial-3": {
            "len": 0.5,
            "pro_multinomial": 0.5,
            "fls": 0.33,
            "tone_multinomial": 0.33,
            "pos": 0.33,
            "word_multinomial": 1,
        },
    }


def prior_weights(metric: Metric) -> Weights:
    """The default ranker before it has seen an outcome, in about the units of a log outcome."""
    sign = direction(metric)
    return {
        "side": 0.8,
        "volatility": sign,
        # The best price tends to come late in the window, when volatility is back at its usual
        # level, and the worst price early.
        "volatility_year": 0.67 if metric == "mpp" else -0.33,
        "volatility_week": 0,
        # A calm market is no lasting safety, and a frightened one pays more for holding stocks.
        "market_volatility": 0 if metric == "mpp" else 0.3,
        "stress": 0.3,
        # A month's move tends to reverse, and a crowd that agrees tends to be wrong.
        "run_month": -0.03,
        "run_year": 0,
        "crowd": -0.25,
        "author_record": 0.1,
        # base-1, with enough weight to order posts that are otherwise alike.
        **dict.fromkeys(("len", "pro", "word", "fls"), 0.01),
        **dict.fromkeys(("pos", "conviction", "tone_along"), 0),
        "unpriced": -1,
        "copy": -3,
    }
