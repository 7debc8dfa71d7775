"""Tokenising, and packing texts of similar length into batches with no padding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import BertWordPieceTokenizer, Tokenizer

from models.encoder.checkpoint import Checkpoint, download

# An enormous text is cut before it is tokenised. Prose has about five characters a token.
CHARACTERS_PER_TOKEN = 64


@dataclass(frozen=True)
class Batch:
    """Texts laid end to end, longest first. `rows` are their places among the texts given."""

    rows: NDArray[np.int64]
    lengths: NDArray[np.int64]
    ids: NDArray[np.int64]

    @property
    def starts(self) -> NDArray[np.int64]:
        return np.cumsum(self.lengths) - self.lengths

    @property
    def positions(self) -> NDArray[np.int64]:
        """Each token's place in its own text."""
        return np.arange(len(self.ids)) - np.repeat(self.starts, self.lengths)

    @property
    def mask(self) -> NDArray[np.bool_]:
        """[texts, longest], true at real tokens."""
        return np.arange(self.lengths[0]) < self.lengths[:, None]

    @property
    def slots(self) -> NDArray[np.int64]:
        """[texts, longest] indexes into `ids`; padding repeats the text's last token."""
        steps = np.minimum(np.arange(self.lengths[0]), self.lengths[:, None] - 1)
        return np.asarray(self.starts[:, None] + steps)


def load_tokenizer(checkpoint: Checkpoint) -> Tokenizer:
    """The checkpoint's tokenizer, with no padding and no truncation."""
    folder = checkpoint.folder
    declared = checkpoint.read_json("tokenizer_config.json")
    try:
        if (folder / "tokenizer.json").exists():
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        elif (folder / "vocab.txt").exists() and _is_word_piece(checkpoint):
            word_piece = BertWordPieceTokenizer(
                str(folder / "vocab.txt"),
                lowercase=declared.get("do_lower_case", True),
                strip_accents=declared.get("strip_accents"),
                handle_chinese_chars=declared.get("tokenize_chinese_chars", True),
            )
            tokenizer = Tokenizer.from_str(word_piece.to_str())
        elif any(folder.glob("vocab.*")) or any(folder.glob("*.model")):
            from transformers import AutoTokenizer

            loaded = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            tokenizer = loaded.backend_tokenizer
        else:
            raise FileNotFoundError("there is no tokenizer.json or vocab.txt")
    except Exception as error:  # tokenizers raises plain Exception.
        raise checkpoint.unusable(f"its tokenizer cannot be read ({error})") from error
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _is_word_piece(checkpoint: Checkpoint) -> bool:
    kind = checkpoint.read_json("tokenizer_config.json").get("tokenizer_class")
    if kind:
        return bool(kind.removesuffix("Fast") in ("BertTokenizer", "DistilBertTokenizer"))
    return checkpoint.config["model_type"] in ("bert", "distilbert")


def count_tokens(name: str, texts: Sequence[str]) -> list[int]:
    """Subwords in each text under a checkpoint's tokenizer. No weights are downloaded."""
    folder = Path(name).expanduser()
    folder = folder if folder.is_dir() else download(name, weights=False)
    tokenizer = load_tokenizer(Checkpoint(name, "", folder, local=True))
    return [len(e) for e in tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)]


def tokenise(tokenizer: Tokenizer, texts: Sequence[str]) -> list[list[int]]:
    """Token ids of each text, from a tokenizer that truncates."""
    characters = tokenizer.truncation["max_length"] * CHARACTERS_PER_TOKEN
    return [e.ids for e in tokenizer.encode_batch_fast([text[:characters] for text in texts])]


def pack(ids: Sequence[Sequence[int]], budget: int, first_row: int = 0) -> Iterator[Batch]:
    """Batches that would hold at most `budget` tokens even if padded, or else one text."""
    lengths = np.fromiter(map(len, ids), np.int64, len(ids))
    order = np.argsort(-lengths, kind="stable")
    start = 0
    while start < len(order):
        rows = order[start : start + max(1, budget // lengths[order[start]])]
        joined = np.fromiter(chain.from_iterable(ids[row] for row in rows.tolist()), np.int64)
        yield Batch(rows + first_row, lengths[rows], joined)
        start += len(rows)
