"""The few-shot prompt of the paper, and reading its replies."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass

from models.erai.pairs import Example, Pair

INSTRUCTION = (
    "Compare two investors' posts. MPP is 1 if following post1 offers the higher potential profit, "
    "else 0. ML is 1 if following post1 risks the deeper loss, else 0. Reply in the form: "
    "maximal potential profit (MPP)| x# maximal loss (ML)| y."
)
# A post may take this share of the prompt, so that there is always room for shots and the cue.
_POST_SHARE = 1 / 8
_TURN_TOKENS = 10
_LABEL = r"\b{}\b\)?\**\s*[|:=：]\s*\**([01])(?!\w|[.,]\d|%)"


def token_estimate(text: str) -> float:
    """On the high side for any byte-level tokenizer: a third of an ASCII byte, all of any other."""
    plain = len(text.encode("ascii", "ignore"))
    return plain / 3 + len(text.encode()) - plain


def question(pair: Pair, tokens: int) -> str:
    first, second = (_fitted(post, tokens * _POST_SHARE) for post in pair)
    return f"post1 : {first} post2: {second} >"


def reply(example: Example) -> str:
    return f"maximal potential profit (MPP)| {example.mpp}# maximal loss (ML)| {example.ml}."


def parse_reply(text: str) -> tuple[int, int] | None:
    """The MPP and ML labels, or None unless the reply gives each, and only one value for each."""
    own = re.split(r"post1\s*:", text)[0]  # a plain language model goes on to invent more pairs
    mpp, ml = (set(re.findall(_LABEL.format(name), own, re.IGNORECASE)) for name in ("MPP", "ML"))
    return (int(*mpp), int(*ml)) if len(mpp) == len(ml) == 1 else None


@dataclass(frozen=True)
class Prompt:
    """`shots` are questions with their replies. `cue` ends in `>`, where the answer goes."""

    shots: list[tuple[str, str]]
    cue: str

    @classmethod
    def of(cls, pair: Pair, examples: Sequence[Example], tokens: int) -> "Prompt":
        """Random shots up to about `tokens`: the same in both orders, never the pair itself."""
        cue, shots = question(pair, tokens), []
        room = tokens * (1 - 2 * _POST_SHARE) - token_estimate(INSTRUCTION) - 3 * _TURN_TOKENS
        for example in random.Random(0).sample(examples, len(examples)):
            if {example.first, example.second} == set(pair):
                continue
            shot = question((example.first, example.second), tokens), reply(example)
            room -= sum(map(token_estimate, shot)) + _TURN_TOKENS
            if room < 0:
                break
            shots.append(shot)
        return cls(shots, cue)

    def as_text(self) -> str:
        return "\n".join([INSTRUCTION, *(" ".join(shot) for shot in self.shots), self.cue])

    def as_messages(self) -> list[dict[str, str]]:
        turns = [("system", INSTRUCTION)]
        for asked, answered in self.shots:
            turns += [("user", asked), ("assistant", answered)]
        return [{"role": role, "content": text} for role, text in (*turns, ("user", self.cue))]


def _fitted(post: str, tokens: float) -> str:
    """On one line, cut to size, and without the mark that would let it pass for a cue."""
    post = " ".join(post.split()).replace(">", "›")[: int(3 * tokens)]
    while token_estimate(post) > tokens:
        post = post[: len(post) * 9 // 10]
    return post
