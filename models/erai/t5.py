"""T5, fine-tuned to say which of two posts has the higher profit and which the deeper loss."""

import json
import random
from collections.abc import Callable, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.utils import logging

from models.encoder.hardware import torch_device
from models.erai.corpus import Floats
from models.erai.pairs import Example, Pair, answer_both_ways
from models.errors import UserError

ANSWERS = ((0, 0), (0, 1), (1, 0), (1, 1))
_POST_TOKENS = 250  # each, so that a long first post never pushes the second out
_BATCH = 8
_RATE = 1e-3  # as T5's authors fine-tune


def target(mpp: int, ml: int) -> str:
    return f"maximal potential profit (MPP) : {mpp} maximal loss (ML) : {ml}"


class T5Judge:
    """Scores the four possible answers, since sampling from a constant favourite gives noise."""

    def __init__(self, checkpoint: str | Path) -> None:
        logging.disable_progress_bar()
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(checkpoint, trust_remote_code=False)
            model = AutoModelForSeq2SeqLM.from_pretrained(checkpoint, trust_remote_code=False)
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise UserError(
                f"Cannot load {checkpoint}: {cause}. Set `t5_model` under [ranking] to a T5-like "
                "checkpoint that this machine can reach, or to its folder."
            ) from error
        self.device = torch_device("auto")
        self.model = model.to(self.device).eval()

    def fit(
        self, examples: Sequence[Example], epochs: int, advance: Callable[[int], object]
    ) -> Floats:
        """Each epoch shows each pair once, in either order. Returns the loss of each batch."""
        torch.manual_seed(0)
        chance = random.Random(0)
        steps = epochs * -(-len(examples) // _BATCH)
        optimiser = torch.optim.AdamW(self.model.parameters(), _RATE, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.1, steps)
        losses = []
        self.model.train()
        for _ in range(epochs):
            order = chance.sample(examples, len(examples))
            shown = [chance.choice((example, example.swapped())) for example in order]
            for start in range(0, len(shown), _BATCH):
                batch = shown[start : start + _BATCH]
                inputs = self._inputs([(example.first, example.second) for example in batch])
                labels = self._labels([(example.mpp, example.ml) for example in batch])
                loss = self.model(**inputs, labels=labels, use_cache=False).loss
                loss.backward()
                torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
                losses.append(loss.item())
                advance(len(batch))
        self.model.eval()
        return np.array(losses)

    def predict(self, pairs: Sequence[Pair], advance: Callable[[int], object] = int) -> Floats:
        """One answer for each pair. `advance` counts questions, of which a pair has two."""

        def ask(questions: list[Pair]) -> Floats:
            found = []
            for start in range(0, len(questions), _BATCH):
                found.append(self._probabilities(questions[start : start + _BATCH]))
                advance(len(found[-1]))
            return np.concatenate(found)

        return answer_both_ways(pairs, ask)

    def require_readable(self, posts: Sequence[str]) -> None:
        """T5-small turns a Chinese sentence into one unknown token, and would answer regardless."""
        ids = self.tokenizer(list(posts), add_special_tokens=False, verbose=False)["input_ids"]
        kept = sum(map(len, self.tokenizer.batch_decode(ids, skip_special_tokens=True)))
        if kept < sum(map(len, posts)) / 2:
            raise UserError(
                "Most of these posts are outside the T5 model's vocabulary. Use their English "
                "translations (--language en), or train with `t5_model` under [ranking] set to a "
                "multilingual checkpoint such as google/mt5-small."
            )

    def save(self, folder: Path, weights: dict[str, NDArray[Any]]) -> None:
        """Writes the checkpoint with the `weights` that `fine_tune` returned."""
        with torch.no_grad():
            for name, parameter in self.model.named_parameters():
                parameter.copy_(torch.tensor(weights[name]))
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    @torch.inference_mode()
    def _probabilities(self, pairs: Sequence[Pair]) -> Floats:
        inputs = self._inputs(pairs)
        encoded = self.model.get_encoder()(**inputs).last_hidden_state
        labels = self._labels(ANSWERS).repeat(len(pairs), 1)
        logits = self.model(
            encoder_outputs=(encoded.repeat_interleave(len(ANSWERS), 0),),
            attention_mask=inputs["attention_mask"].repeat_interleave(len(ANSWERS), 0),
            labels=labels,
            use_cache=False,
        ).logits
        loss = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), labels.flatten(), reduction="none"
        )
        likelihood = -loss.view(len(pairs), len(ANSWERS), -1).sum(-1).cpu().double()
        return np.asarray(likelihood.softmax(-1).numpy() @ np.array(ANSWERS))

    def _inputs(self, pairs: Sequence[Pair]) -> Any:
        def ids(text: str) -> list[int]:
            found = self.tokenizer(
                text, add_special_tokens=False, truncation=True, max_length=_POST_TOKENS
            )
            return list(found["input_ids"])

        end = self.tokenizer.eos_token_id
        rows = [
            [*ids(f"post1 : {first}"), *ids(f"post2 : {second}"), end] for first, second in pairs
        ]
        return self.tokenizer.pad({"input_ids": rows}, return_tensors="pt").to(self.device)

    def _labels(self, answers: Sequence[tuple[int, int]]) -> torch.Tensor:
        texts = [target(*answer) for answer in answers]
        found = self.tokenizer(texts, padding=True, return_tensors="pt").to(self.device)
        labels: torch.Tensor = found["input_ids"].masked_fill(found["attention_mask"] == 0, -100)
        return labels


def example_arrays(examples: Sequence[Example]) -> dict[str, NDArray[Any]]:
    listing = json.dumps([astuple(example) for example in examples]).encode()
    return {"examples": np.frombuffer(listing, np.uint8)}


def fine_tune(
    arrays: dict[str, NDArray[Any]], *, checkpoint: str | Path, epochs: int
) -> dict[str, NDArray[Any]]:
    """A job of the `gpu` pool: the weights after training on `example_arrays`, and `losses`."""
    from tqdm import tqdm

    examples = [Example(*row) for row in json.loads(arrays["examples"].tobytes())]
    judge = T5Judge(checkpoint)
    with tqdm(
        desc="Fine-tuning", total=epochs * len(examples), delay=5, mininterval=5, leave=False
    ) as bar:
        losses = judge.fit(examples, epochs, bar.update)
    weights = {name: value.detach().cpu().numpy() for name, value in judge.model.named_parameters()}
    return weights | {"losses": losses}
