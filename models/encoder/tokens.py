"""Tokenising, without importing transformers where the checkpoint allows it."""

import math
from collections.abc import Sequence
from pathlib import Path

from tokenizers import BertWordPieceTokenizer, Encoding, Tokenizer

from models.encoder.checkpoint import Checkpoint, download

# An enormous text is cut before it is tokenised. Prose has about five characters a token.
CHARACTERS_PER_TOKEN = 64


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
    if tokenizer.get_vocab_size() > checkpoint.config.get("vocab_size", math.inf):
        raise checkpoint.unusable("its tokenizer has more tokens than the model")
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


def tokenise(tokenizer: Tokenizer, texts: Sequence[str]) -> list[Encoding]:
    """Needs a tokenizer that truncates. Nearly all of its time is spent outside Python's lock."""
    assert tokenizer.truncation
    characters = tokenizer.truncation["max_length"] * CHARACTERS_PER_TOKEN
    return list(tokenizer.encode_batch_fast([text[:characters] for text in texts]))
