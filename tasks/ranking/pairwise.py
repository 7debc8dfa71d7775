"""Answering pairs with T5, with a prompted language model or with a ranker."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from models.erai.corpus import Floats
from models.erai.formulas import METRICS, RANKERS
from models.erai.pairs import answers_from
from models.erai.text import Language
from models.errors import UserError
from tasks.progress import progress
from tasks.ranking.endpoint import PromptJudge, require_endpoint
from tasks.ranking.fine_tuning import TARGET
from tasks.ranking.loose import LooseScorer
from tasks.ranking.pair_sources import (
    drawn_pairs,
    examples_of,
    imported_pairs,
    labelled_pairs,
    texts_of,
)
from tasks.ranking.tables import replace_rows
from tasks.ranking.task_files import read_pairs, write_answers
from tasks.step import Outcome
from warehouse import registry

_MOST_SHOTS = 200


@dataclass(frozen=True)
class Judge:
    """`model` is t5, prompt or a ranker. Shots come from the set `learn_from`, or from posts."""

    scorer: LooseScorer
    model: str
    language: Language | None = None
    learn_from: str | None = None

    def answer(self, pairs: pd.DataFrame, day: date) -> tuple[Floats, list[str]]:
        """Answers from what was known at `day`'s cutoff, and what to know about them."""
        if self.model == "t5":
            return self._by_t5(pairs, day)
        if self.model == "prompt":
            return self._by_prompt(pairs, day)
        sides = [pairs[[f"post{n}", f"post{n}_en"]].to_numpy() for n in (1, 2)]
        texts = pd.DataFrame(np.concatenate(sides), columns=["text", "translation"], dtype="str")
        found = self.scorer.score(texts, self.model, as_corpus=True)
        first, second = np.split(found.scores[list(METRICS)].to_numpy(), 2)
        return answers_from((first - second) * [1, -1]), found.notes

    def language_at(self, day: date) -> Language | None:
        """T5 reads the language that it was trained on, unless told otherwise."""
        if self.model == "t5" and self.language is None:
            return cast(Language, self._t5_at(day).metrics["language"])
        return self.language

    def _t5_at(self, day: date) -> registry.Model:
        with self.scorer.wh.read() as db:
            model = registry.champion(db, TARGET, day)
        if model is None:
            raise UserError(
                f"No T5 model had been trained by {day}. Run `newstape pairs train --as-of {day}`."
            )
        return model

    def _by_t5(self, pairs: pd.DataFrame, day: date) -> tuple[Floats, list[str]]:
        model, texts = self._t5_at(day), texts_of(pairs, self.language_at(day))
        from models.erai.t5 import T5Judge

        judge = T5Judge(registry.folder(self.scorer.wh.home, model))
        judge.require_readable([post for pair in texts for post in pair])
        with progress("Asking T5", 2 * len(texts)) as advance:
            return judge.predict(texts, advance), [f"Answered by {model.model_id}."]

    def _by_prompt(self, pairs: pd.DataFrame, day: date) -> tuple[Floats, list[str]]:
        wh, settings = self.scorer.wh, self.scorer.settings
        require_endpoint(settings)
        shots = labelled_pairs(
            wh, settings.window, self.learn_from, day, _MOST_SHOTS, self.language
        )
        judge = PromptJudge(settings, wh.home.cache / "prompts", examples_of(shots, self.language))
        with progress(f"Asking {settings.prompt_model}", 2 * len(pairs)) as advance:
            answers = judge.predict(texts_of(pairs, self.language), advance)
        return answers, [
            f"{judge.sent:,} requests sent, {judge.cached:,} replies from the cache, "
            f"{judge.unparsed:,} replies that could not be parsed."
        ]


def answer_pairs(
    judge: Judge, source: str | None, since: date | None, most: int, out: Path | None
) -> Outcome:
    """Answers the file or imported set `source`, or else `most` pairs of posts from `since` on."""
    wh, day = judge.scorer.wh, judge.scorer.moment.day
    if source and Path(source).is_file():
        pairs = read_pairs(Path(source)).require_sound()
    elif source:
        with wh.read() as db:
            pairs = imported_pairs(db, source)
    else:
        pairs = _later_pairs(judge, since or day, most)
    answers, notes = judge.answer(pairs, since or day)
    if out:
        write_answers(out, pairs, answers)
    if not source:
        rows = pairs[["post_id1", "ticker1", "post_id2", "ticker2"]]
        rows = rows.assign(mpp_prediction=answers[:, 0], ml_prediction=answers[:, 1])
        with wh.write("storing answers") as db:
            replace_rows(db, "pair_answers", rows, "model", judge.model)
        notes.append("The next `newstape rank` sets these answers beside the rankers'.")
    return Outcome(
        f"Answered {len(pairs):,} pairs with {judge.model}." + (f" Wrote {out}." if out else ""),
        tables={"answers (an abstention counts as wrong)": tally(pairs, answers)},
        notes=notes,
    )


def tally(pairs: pd.DataFrame, answers: Floats) -> pd.DataFrame:
    labels = pairs[["mpp_label", "ml_label"]].to_numpy(dtype=float, na_value=np.nan)
    table = pd.DataFrame(
        {
            "metric": METRICS,
            "abstained": np.isnan(answers).sum(axis=0),
            "labelled": np.isfinite(labels).sum(axis=0),
            "right": (answers == labels).sum(axis=0),
        }
    )
    return table.assign(accuracy=(table["right"] / table["labelled"]).round(3))


def _later_pairs(judge: Judge, since: date, most: int) -> pd.DataFrame:
    scorer = judge.scorer
    if judge.model in RANKERS:
        raise UserError(
            f"Give --model t5 or --model prompt. `newstape rank --from {since}` judges the rankers."
        )
    days = since, scorer.moment.day
    pairs = drawn_pairs(scorer.wh, scorer.settings.window, *days, most, judge.language_at(since))
    if pairs.empty:
        raise UserError(
            f"No two posts from {since} on have an outcome yet. Give an earlier --from."
        )
    return pairs
