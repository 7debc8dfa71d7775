"""Which of two texts promises the higher profit, and which the smaller loss."""

import numpy as np
import pandas as pd

from models.erai.corpus import Floats
from models.erai.formulas import METRICS, RANKERS
from models.erai.pairs import answers_from
from models.errors import UserError
from tasks.ranking.pairwise import Judge
from tasks.step import Outcome

_MOST_FEATURES = 6


def compare_posts(judge: Judge, first: str, second: str) -> Outcome:
    if not first.strip() or not second.strip():
        raise UserError("One of the posts is empty. Give two texts, each in quotes.")
    if judge.model not in RANKERS:
        pair = {"post1": first, "post2": second, "post1_en": None, "post2_en": None}
        answers, notes = judge.answer(pd.DataFrame([pair]), judge.scorer.moment.day)
        return Outcome(_in_words(answers[0]), notes=notes)
    texts = pd.DataFrame({"text": [first, second], "translation": None}, dtype="str")
    found = judge.scorer.score(texts, judge.model, as_corpus=False)
    lead = found.scores.iloc[0] - found.scores.iloc[1]
    tables = {}
    for metric in METRICS:
        parts = found.parts[metric].T.set_axis(["post 1", "post 2"], axis=1)
        gaps = (parts["post 1"] - parts["post 2"]).abs()
        shown = parts.loc[gaps[gaps > 0].nlargest(_MOST_FEATURES).index]
        shown.loc["score"] = found.scores[metric].to_numpy()
        title = f"{metric.upper()} score (higher is better), and the features that differ most"
        tables[title] = (shown.round(4) + 0).rename_axis("feature").reset_index()
    answer = answers_from(np.array([lead["mpp"], -lead["ml"]]))
    return Outcome(_in_words(answer), tables=tables, notes=found.notes)


def _in_words(answer: Floats) -> str:
    mpp, ml = ({1: "post 1", 0: "post 2"}.get(label, "abstained") for label in answer)
    return f"Higher potential profit (MPP): {mpp}. Deeper loss (ML): {ml}."
