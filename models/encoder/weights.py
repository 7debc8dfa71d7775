"""The weights of BERT, DistilBERT and RoBERTa in one shape, for the engines that run them."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from models.encoder.checkpoint import ROBERTAS, Checkpoint, weight_files
from models.encoder.engine import Floats

# Each family's names, as BERT spells them.
RENAMES = {
    r"^(bert|distilbert|roberta)\.": "",
    r"\.gamma$": ".weight",
    r"\.beta$": ".bias",
    r"^transformer\.": "encoder.",
    r"q_lin": "self.query",
    r"k_lin": "self.key",
    r"v_lin": "self.value",
    r"out_lin": "output.dense",
    r"sa_layer_norm": "attention.output.LayerNorm",
    r"ffn\.lin1": "intermediate.dense",
    r"ffn\.lin2": "output.dense",
    r"output_layer_norm": "output.LayerNorm",
    r"^(pre_classifier|classifier\.dense)": "pooler.dense",
    r"^classifier\.out_proj": "classifier",
}


class Affine(NamedTuple):
    """A linear layer ([outputs, inputs] weight), or a layer norm's gain and shift."""

    weight: Floats
    bias: Floats


class Layer(NamedTuple):
    query_key_value: Affine
    attention_out: Affine
    attention_norm: Affine
    up: Affine
    down: Affine
    out_norm: Affine


@dataclass(frozen=True)
class Head:
    pooler: Affine
    classifier: Affine
    relu: bool


@dataclass(frozen=True)
class Bert:
    words: Floats
    positions: Floats
    """Indexed from 0, with the first segment's embedding added."""
    norm: Affine
    layers: list[Layer]
    heads: int
    epsilon: float
    pooling: str
    head: Head | None

    @property
    def width(self) -> int:
        return int(self.words.shape[1])


def is_plain_bert(checkpoint: Checkpoint) -> bool:
    """Whether `read_bert` describes all that the checkpoint computes."""
    config = checkpoint.config
    return (
        config["model_type"] in ("bert", "distilbert", *ROBERTAS)
        and config.get("hidden_act", config.get("activation", "gelu")) == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
        and "auto_map" not in config
    )


def read_bert(checkpoint: Checkpoint) -> Bert:
    tensors = {_rename(name): tensor for name, tensor in _read_tensors(checkpoint).items()}
    config = checkpoint.config

    def affine(*names: str) -> Affine:
        parts = ([tensors[f"{name}.{part}"] for name in names] for part in Affine._fields)
        return Affine(*(part[0] if len(part) == 1 else np.concatenate(part) for part in parts))

    def layer(at: str) -> Layer:
        return Layer(
            affine(*(f"{at}.attention.self.{role}" for role in ("query", "key", "value"))),
            affine(f"{at}.attention.output.dense"),
            affine(f"{at}.attention.output.LayerNorm"),
            affine(f"{at}.intermediate.dense"),
            affine(f"{at}.output.dense"),
            affine(f"{at}.output.LayerNorm"),
        )

    distilled = config["model_type"] == "distilbert"
    depth = config.get("n_layers", 6) if distilled else config.get("num_hidden_layers", 12)
    try:
        positions = tensors["embeddings.position_embeddings.weight"][checkpoint.first_position :]
        segment = 0 if distilled else tensors["embeddings.token_type_embeddings.weight"][0]
        bert = Bert(
            words=tensors["embeddings.word_embeddings.weight"],
            positions=positions + segment,
            norm=affine("embeddings.LayerNorm"),
            layers=[layer(f"encoder.layer.{index}") for index in range(depth)],
            heads=config.get("n_heads" if distilled else "num_attention_heads", 12),
            epsilon=config.get("layer_norm_eps", 1e-12),
            pooling=checkpoint.pooling,
            head=Head(affine("pooler.dense"), affine("classifier"), relu=distilled)
            if checkpoint.labels
            else None,
        )
    except KeyError as error:
        raise checkpoint.unusable(f"its weights lack {error.args[0]}") from error
    outputs = len(bert.head.classifier.bias) if bert.head else 0
    if (bert.width, outputs) != (checkpoint.width, len(checkpoint.labels)):
        raise checkpoint.unusable("its weights do not have the shapes that config.json gives")
    return bert


def _rename(name: str) -> str:
    for pattern, replacement in RENAMES.items():
        name = re.sub(pattern, replacement, name)
    return name


def _read_tensors(checkpoint: Checkpoint) -> dict[str, Floats]:
    import torch
    from safetensors.torch import load_file

    tensors: dict[str, Floats] = {}
    for file in weight_files(checkpoint.folder):
        try:
            if file.suffix == ".safetensors":
                stored = load_file(file)
            else:
                stored = torch.load(file, map_location="cpu", weights_only=True)
            tensors |= {name: tensor.detach().float().numpy() for name, tensor in stored.items()}
        except Exception as error:  # Each format fails with errors of its own.
            raise checkpoint.unusable(
                f"{file.name} is damaged, or holds more than weights"
            ) from error
    return tensors
