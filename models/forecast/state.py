"""Everything fitted is a flat dict of arrays, which is how it travels and how it is saved."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from models.forecast.panel import Array

State = dict[str, Array]


def nest(prefix: str, state: State) -> State:
    return {f"{prefix}/{name}": values for name, values in state.items()}


def part(prefix: str, state: State) -> State:
    """The inverse of `nest`."""
    start = f"{prefix}/"
    return {key.removeprefix(start): v for key, v in state.items() if key.startswith(start)}


def write_state(state: State, folder: Path) -> None:
    words = {key: values.tolist() for key, values in state.items() if values.dtype.kind == "U"}
    numbers = {key: np.array(v, order="C") for key, v in state.items() if key not in words}
    save_file(numbers, folder / "weights.safetensors")
    text = json.dumps(words, indent=1, sort_keys=True)
    (folder / "model.json").write_text(text, encoding="utf-8")


def read_state(folder: Path) -> State:
    words = json.loads((folder / "model.json").read_bytes())
    numbers: State = load_file(folder / "weights.safetensors")
    return numbers | {key: np.array(values, dtype=str) for key, values in words.items()}
