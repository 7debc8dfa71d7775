"""Chooses the fastest arithmetic that keeps a checkpoint's vectors, once for each machine."""

import hashlib
import json
import platform
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import openvino as ov

from models.encoder.checkpoint import Checkpoint
from models.encoder.cpu.graph import build_graph
from models.encoder.cpu.int8 import Int8Linear, calibrate, weight_limit
from models.encoder.cpu.runtime import CpuEngine, has_bf16
from models.encoder.engine import Floats, fidelity, softmax
from models.encoder.packing import Batch, pack
from models.encoder.tokens import load_tokenizer, tokenise
from models.encoder.weights import Bert, read_bert
from models.errors import UserError

HERE = Path(__file__).parent
# On the probe texts. Each is stricter than what is promised on real ones: a mean of 0.995, a
# first percentile of 0.98, and the same label on 99%.
MEAN_FIDELITY = 0.996
LEAST_FIDELITY = 0.985
MEAN_PROBABILITY_ERROR = 0.012  # labels change about 0.6 times as often as this
# Narrower models spend their time outside the matrix products, and gain nothing from rounding.
NARROWEST_ROUNDED = 256


def load_cpu_engine(checkpoint: Checkpoint, precision: str) -> CpuEngine:
    if precision == "auto" and checkpoint.width < NARROWEST_ROUNDED:
        precision = "full"
    if precision in ("half", "full"):
        arithmetic = "bf16" if precision == "half" and has_bf16() else "fp32"
        return CpuEngine(build_graph(read_bert(checkpoint)), arithmetic, checkpoint.pooling)
    limit = weight_limit()
    folder = _cache_folder(checkpoint, [precision, limit, has_bf16(), platform.machine()])
    if not folder.exists():
        _prepare(checkpoint, precision, limit, folder)
    try:
        choice = json.loads((folder / "choice.json").read_bytes())
        engine = CpuEngine(folder / "graph.xml", choice["arithmetic"], checkpoint.pooling)
    except (OSError, ValueError, RuntimeError) as error:
        raise UserError(f"{folder} is damaged. Delete it, and it will be made again.") from error
    if choice["refused"] and choice["arithmetic"] != "int8":
        engine.description += f", since {choice['refused'][-1]}"
    return engine


def _cache_folder(checkpoint: Checkpoint, machine: list[object]) -> Path:
    from huggingface_hub import cached_assets_path

    # The code that makes a graph is part of its name, so an upgrade never meets a stale one.
    recipe = [*HERE.glob("*.py"), HERE / "probes.txt", HERE.parent / "weights.py"]
    digest = hashlib.sha256(json.dumps([ov.get_version(), *machine]).encode())
    for file in sorted(recipe):
        digest.update(file.read_bytes())
    return cached_assets_path("newstape", checkpoint.revision[:16], "cpu") / digest.hexdigest()[:16]


def _prepare(checkpoint: Checkpoint, precision: str, limit: int, folder: Path) -> None:
    bert = read_bert(checkpoint)
    calibration, trial = _probes(checkpoint)
    exact_vectors, exact_odds = _outputs(build_graph(bert), "fp32", bert, trial)
    refused = []
    for arithmetic, graph in _candidates(bert, calibration, precision, limit):
        vectors, odds = _outputs(graph, arithmetic, bert, trial)
        kept = fidelity(vectors, exact_vectors)
        error = np.abs(odds - exact_odds).sum(axis=1).mean() / 2
        faithful = kept.mean() >= MEAN_FIDELITY and kept.min() >= LEAST_FIDELITY
        if faithful and error <= MEAN_PROBABILITY_ERROR:
            break
        moved = f" and moved the probabilities by {error:.3f}" if error else ""
        refused.append(f"{arithmetic} kept a fidelity of {kept.mean():.3f}{moved}")
    scratch = Path(tempfile.mkdtemp(dir=folder.parent))
    try:
        ov.save_model(graph, scratch / "graph.xml", compress_to_fp16=False)
        choice = {"arithmetic": arithmetic, "fidelity": float(kept.mean()), "refused": refused}
        (scratch / "choice.json").write_text(json.dumps(choice), encoding="utf-8")
        with suppress(OSError):  # Another process has made the same folder first.
            scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _candidates(
    bert: Bert, calibration: list[Batch], precision: str, limit: int
) -> Iterator[tuple[str, ov.Model]]:
    """Fastest first. The last is taken if none before it passes."""
    if precision == "int8" or platform.machine().lower() in ("x86_64", "amd64"):
        channels = calibrate(bert, calibration)
        for fixed_scales in (True, False):
            yield "int8", build_graph(bert, Int8Linear(channels, limit, fixed_scales))
        if has_bf16() and precision != "int8":
            yield "bf16", build_graph(bert)
    if precision != "int8":
        yield "fp32", build_graph(bert)


def _probes(checkpoint: Checkpoint) -> tuple[list[Batch], list[Batch]]:
    """Texts to calibrate on, and others to judge by. No user's text shapes the encoder."""
    tokenizer = load_tokenizer(checkpoint)
    tokenizer.enable_truncation(min(checkpoint.token_limit(), 256))
    texts = (HERE / "probes.txt").read_text(encoding="utf-8").splitlines()
    calibration, trial = (
        list(pack([e.ids for e in tokenise(tokenizer, [*half, " ".join(half)])], CpuEngine.budget))
        for half in (texts[::2], texts[1::2])
    )
    return calibration, trial


def _outputs(
    graph: ov.Model, arithmetic: str, bert: Bert, batches: list[Batch]
) -> tuple[Floats, Floats]:
    _, vectors, logits = zip(*CpuEngine(graph, arithmetic, bert.pooling).run(batches), strict=True)
    return np.concatenate(vectors), softmax(np.concatenate(logits))
