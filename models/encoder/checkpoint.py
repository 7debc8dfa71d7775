"""Finds a checkpoint's files and reads what they declare, without importing torch."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from models.errors import UserError

DESCRIPTIONS = ["*.json", "vocab.txt", "merges.txt", "*.model"]
WEIGHT_FORMATS = ["model*.safetensors", "pytorch_model*.bin"]
POOLINGS = {"cls_token": "cls", "mean_tokens": "mean", "max_tokens": "max"}
ROBERTAS = ("roberta", "xlm-roberta", "camembert")


@dataclass(frozen=True)
class Checkpoint:
    """A model's files at one revision: a hub commit, or the hash of a folder's contents."""

    name: str
    revision: str
    folder: Path
    local: bool

    def key(self, max_tokens: int = 0) -> str:
        """The name under which vectors are stored. Equal keys mean comparable vectors."""
        limit = self.token_limit(max_tokens)
        cut = f":{limit}" if limit != self.token_limit() else ""
        return f"{self.name}@{self.revision[:12]}{cut}"

    def read_json(self, path: str) -> Any:
        """A file's contents, or an empty dict when the checkpoint has no such file."""
        file = self.folder / path
        try:
            return json.loads(file.read_bytes()) if file.exists() else {}
        except ValueError as error:
            raise self.unusable(f"{path} is not valid JSON ({error})") from error

    def unusable(self, cause: str) -> UserError:
        return unusable(self.name, cause)

    @cached_property
    def config(self) -> dict[str, Any]:
        # Checkpoints older than the `model_type` field, finbert-tone among them, are BERTs.
        return {"model_type": "bert", **self.read_json("config.json")}

    @property
    def width(self) -> int:
        return int(self.config.get("hidden_size") or self.config.get("dim") or 768)

    @property
    def labels(self) -> tuple[str, ...]:
        """Lower-case class names in the order of the head's outputs; empty with no head."""
        names = {int(k): str(v).lower() for k, v in self.config.get("id2label", {}).items()}
        kinds = self.config.get("architectures")
        if kinds and not any(kind.endswith("ForSequenceClassification") for kind in kinds):
            return ()
        if not kinds and all(name.startswith("label_") for name in names.values()):
            return ()
        return tuple(names[index] for index in sorted(names))

    @property
    def first_position(self) -> int:
        roberta_like = self.config["model_type"] in (*ROBERTAS, "mpnet")
        return int(self.config.get("pad_token_id", 1)) + 1 if roberta_like else 0

    def token_limit(self, wanted: int = 0) -> int:
        """Tokens read from a text, special ones included: `wanted`, or the checkpoint's own."""
        positions = int(self.config.get("max_position_embeddings", 512)) - self.first_position
        declared = self.read_json("sentence_bert_config.json").get("max_seq_length")
        tokenizer = self.read_json("tokenizer_config.json").get("model_max_length")
        return max(3, int(min(positions, wanted or declared or tokenizer or positions)))

    @cached_property
    def _modules(self) -> dict[str, str]:
        modules = {m["type"].rpartition(".")[2]: m["path"] for m in self.read_json("modules.json")}
        if unknown := set(modules) - {"Transformer", "Pooling", "Normalize"}:
            raise self.unusable(f"its {min(unknown)} module is not supported")
        return modules

    @property
    def normalised(self) -> bool:
        return "Normalize" in self._modules

    @property
    def pooling(self) -> str:
        """`cls`, unless a sentence-transformers checkpoint declares `mean` or `max`."""
        if "Pooling" not in self._modules:
            return "cls"
        config = self.read_json(f"{self._modules['Pooling']}/config.json")
        prefix = "pooling_mode_"
        modes = config.get("pooling_mode") or [
            key.removeprefix(prefix) for key, on in config.items() if key.startswith(prefix) and on
        ]
        mode = modes if isinstance(modes, str) else "+".join(POOLINGS.get(m, m) for m in modes)
        if mode not in POOLINGS.values():
            raise self.unusable(f"its pooling, {mode!r}, is not one of cls, mean and max")
        return mode


def unusable(name: str, cause: str) -> UserError:
    return UserError(
        f"Cannot load the encoder {name}: {cause}. Set `name` under [encoder] in newstape.toml "
        "to a BERT-like Hugging Face checkpoint that this machine can reach, or to its folder."
    )


def weight_files(folder: Path) -> list[Path]:
    """The weights in the first format that the folder has."""
    return next((found for kind in WEIGHT_FORMATS if (found := sorted(folder.glob(kind)))), [])


def model_files(folder: Path) -> list[Path]:
    """Every file that decides what a checkpoint computes."""
    patterns = [*DESCRIPTIONS, "*_Pooling/config.json"]
    described = sorted(file for pattern in patterns for file in folder.glob(pattern))
    return [*described, *weight_files(folder)]


def find_checkpoint(name: str) -> Checkpoint:
    """The folder `name`, or else the hub's `owner/name[@revision]`, downloaded if need be."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not _complete(folder):
            raise unusable(name, "the folder needs config.json and model.safetensors")
        folder = folder.resolve()
        return Checkpoint(folder.name, _fingerprint(folder), folder, local=True)
    if folder.is_absolute() or name.startswith("."):
        raise unusable(name, "there is no such folder")
    folder = download(name, weights=True)
    if not _complete(folder):
        raise unusable(name, "it has no config.json, or no safetensors or PyTorch weights")
    return Checkpoint(name.partition("@")[0], folder.name, folder, local=False)


def download(name: str, *, weights: bool) -> Path:
    """The hub snapshot of `name`. One that is already cached is used without asking the hub."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    repository, _, revision = name.partition("@")
    try:
        cached = try_to_load_from_cache(repository, "config.json", revision=revision or None)
        if isinstance(cached, str) and _whole_snapshot(Path(cached).parent, weights):
            return Path(cached).parent
        # Weights come last, so a snapshot that has them has everything else.
        folder = Path(
            snapshot_download(repository, revision=revision or None, allow_patterns=DESCRIPTIONS)
        )
        for kind in WEIGHT_FORMATS if weights else []:
            if not weight_files(folder):
                snapshot_download(repository, revision=folder.name, allow_patterns=kind)
    except Exception as error:  # The hub's errors share no base class with its HTTP client's.
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise unusable(name, f"the download failed ({cause})") from error
    return folder


def _whole_snapshot(folder: Path, weights: bool) -> bool:
    vocabulary = any(folder.glob("vocab.*")) or (folder / "tokenizer.json").exists()
    return vocabulary and (not weights or _complete(folder))


def _complete(folder: Path) -> bool:
    return (folder / "config.json").exists() and bool(weight_files(folder))


def _fingerprint(folder: Path) -> str:
    digests = (_digest(file, file.stat().st_ctime_ns) for file in model_files(folder))
    return hashlib.sha256(b"".join(digests)).hexdigest()


@cache
def _digest(file: Path, _changed_at: int) -> bytes:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()
