"""The text variant of the default recipe."""

import numpy as np

from models.forecast.features import STORY_MEMORY, Columns, moves, news_features
from models.forecast.grids import lag, trailing_mean
from models.forecast.panel import Array, Panel
from models.forecast.reading.peers import spill_over
from models.forecast.reading.scores import apply_scores, fit_scores, story_scores
from models.forecast.recipe import Training
from models.forecast.targets import price_inputs, through_beta
from models.forecast.variants.base import Variant

SOURCES = ("words", "vectors")


class Reader(Variant):
    """Cross-fitted scores of words and vectors, for the ticker, its peers and the whole market."""

    def __init__(self, target: str, training: Training) -> None:
        super().__init__(target, training)
        self.memory = STORY_MEMORY if target == "volatility" else 0

    def fit(self, known: Panel) -> Columns:
        self.state, scores = known.once(Reader, lambda: fit_scores(known))
        return self._inputs(known, scores)

    def transform(self, panel: Panel) -> Columns:
        # A day's scores read only its own stories, and `drivers` varies only the last day's.
        last = panel.stories.day == len(panel.days) - 1
        earlier = panel.keeping(~last)
        key = self, earlier.cell.tobytes(), earlier.stories.text.tobytes()
        before = panel.once(key, lambda: apply_scores(earlier, self.state), any_stories=True)
        today = apply_scores(panel.keeping(last), self.state)
        return self._inputs(panel, {name: before[name] + today[name] for name in today})

    def salience(self, panel: Panel) -> Array:
        head = "ahead" if self.target == "volatility" else "tone"
        return np.abs(story_scores(panel, self.state, head))

    def _inputs(self, panel: Panel, scores: Columns) -> Columns:
        if self.target == "volatility":
            return _size_inputs(panel, scores)
        return _direction_inputs(panel, scores, self.target)


def _direction_inputs(panel: Panel, scores: Columns, target: str) -> Columns:
    move, days = moves(panel), np.unique(panel.stories.day)
    columns = through_beta(panel, target, "market_gap", scores["market_gap"])
    own = {}
    for source in SOURCES:
        tone = scores[f"{source}_overnight_tone"]
        for name in ("overnight_tone", "daytime_tone", "overnight_drift", "daytime_drift"):
            own[f"{source}_{name}"] = scores[f"{source}_{name}"]
        own[f"{source}_tone_by_leads"] = tone * scores["leads"]
        own[f"{source}_tone_by_stir"] = tone * scores["words_overnight_stir"]
        columns |= through_beta(panel, target, f"market_{source}_tone", move.market(tone))
        if target == "gap":  # by the open, peers have priced each other's news
            for name, moved in (("daily", move.daily), ("gap", move.gap)):
                columns[f"peer_{source}_{name}"] = spill_over(tone, move.surprise(moved, 2), days)
    sentiment = np.nan_to_num(panel.texts.sentiment[panel.stories.text] - 3)
    count = panel.total(panel.overnight)
    own["sentiment"] = panel.total(sentiment * panel.overnight) / np.sqrt(count + 1)
    columns |= through_beta(panel, target, "market_sentiment", move.market(own["sentiment"]))
    return columns | {name: move.relative(values) for name, values in own.items()}


def _size_inputs(panel: Panel, scores: Columns) -> Columns:
    move = moves(panel)
    tone = scores["words_overnight_tone"]
    columns = news_features(panel) | {
        "tone_size": abs(tone),
        "market_tone": move.market(tone),
        "market_tone_size": abs(move.market(tone)),
    }
    for name, values in scores.items():
        if name.startswith("market_"):
            columns[name] = values
        elif not name.endswith(("tone", "drift")):
            # A ticker's usual level of a score is already in its usual range.
            columns[name] = values - lag(trailing_mean(np.where(panel.member, values, np.nan), 22))
    columns["market_stir"] = move.market(columns["words_overnight_stir"])
    # Heavy volume foretold by the night's words mostly means earnings, and the effect is convex.
    crowd = columns["words_overnight_crowd"]
    return columns | {
        "crowd_above_usual": np.maximum(crowd, 0),
        "crowd_by_leads": crowd * scores["leads"],
        "crowd_by_past_events": crowd * price_inputs(panel, "volatility")["events_50"],
        "overnight_surge": np.maximum(columns["overnight_surprise"], 0) ** 2,
    }
