"""Speed, fidelity and peak memory of newstape's encoder and of sentence-transformers' set-ups.

    python -m benchmarks.encoding --news NEWS.parquet --rival-python OTHER/bin/python
    python -m benchmarks.encoding --model random    # a bare GPU machine: torch and transformers

OTHER is an environment with `sentence-transformers[onnx,openvino]`; without it those set-ups are
left out. A set-up keeps fidelity at a mean of 0.995, a first percentile of 0.98, and the label of
99% of texts, each against the fp32 set-up that runs first.
"""

import argparse
import json
import os
import string
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from models.encoder.checkpoint import find_checkpoint, model_files
from models.encoder.engine import fidelity
from models.encoder.hardware import torch_device
from models.encoder.tokens import load_tokenizer
from models.encoder.weights import read_bert

SETUPS = Path(__file__).with_name("encoding_setups.py")
ENVIRONMENT = os.environ | {"OPENVINO_TELEMETRY_OPTOUT": "1", "PYTHONPATH": str(SETUPS.parents[1])}
EXPORTED = ["st onnx", "st onnx int8", "st openvino", "st openvino int8"]
LOAD = "import sys, models.encoder as m; m.load_encoder(sys.argv[1])"
# workload: texts on a CPU, and on a GPU
SIZES = {"headlines": (700, 200_000), "articles": (24, 10_000), "cold": (50, 50)}


def made_up_words() -> list[str]:
    letters = np.random.default_rng(0).choice(list(string.ascii_lowercase), (30_000, 5))
    return sorted({"".join(word) for word in letters})


def write_random_bert(folder: Path) -> None:
    import torch
    from transformers import BertConfig, BertModel, BertTokenizerFast

    torch.manual_seed(0)
    BertModel(BertConfig()).save_pretrained(folder)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *made_up_words()]
    (folder / "vocab.txt").write_text("\n".join(words))
    BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)


def write_model(name: str, folder: Path) -> None:
    """A folder from which every set-up computes the same pooling."""
    (folder / "1_Pooling").mkdir(parents=True, exist_ok=True)
    if name == "random":
        write_random_bert(folder)
    else:
        source = find_checkpoint(name).folder
        for file in model_files(source):
            (folder / file.relative_to(source)).write_bytes(file.read_bytes())
    if not (folder / "modules.json").exists():
        modules = [
            {"idx": i, "name": str(i), "path": path, "type": f"sentence_transformers.models.{kind}"}
            for i, (kind, path) in enumerate([("Transformer", ""), ("Pooling", "1_Pooling")])
        ]
        pooling = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
        pooling["word_embedding_dimension"] = find_checkpoint(str(folder)).width
        (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
        (folder / "modules.json").write_text(json.dumps(modules))


def sample(news: Path | None, workload: str, count: int) -> list[str]:
    """Distinct stories in a seeded order. An article is enough of them to fill 512 tokens."""
    each = 30 if workload == "articles" else 1
    random = np.random.default_rng(0)
    if news:
        import pandas as pd

        rows = pd.read_parquet(news, columns=["title", "summary"]).fillna("")
        distinct = (rows["title"] + " " + rows["summary"]).str.strip().unique()
        stories = [distinct[i] for i in random.permutation(len(distinct))[: count * each]]
    else:
        words = np.array(made_up_words())
        lengths = random.lognormal(3.2, 0.7, count * each).astype(int) + 1  # 33 tokens on average
        stories = [" ".join(random.choice(words, length)) for length in lengths]
    return [" ".join(stories[start : start + each]) for start in range(0, len(stories), each)]


def default_setups(gpu: bool, exported: bool) -> list[str]:
    if not find_spec("sentence_transformers"):
        return ["transformers fp32", *(["transformers fp16"] if gpu else []), "newstape"]
    rivals = ["st fp16"] if gpu else ["st bf16", *(EXPORTED if exported else [])]
    return ["st default", *rivals, "newstape"]


def run(command: list) -> float:
    started = time.perf_counter()
    result = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return time.perf_counter() - started


def run_command(folder: Path, texts: list[str], compared: int) -> dict:
    """All of `newstape embed` in a new home, from starting Python to the published snapshot."""
    import psutil

    from tasks.embedding.vectors import read_vectors
    from warehouse.home import Home
    from warehouse.store import Warehouse

    newstape = Path(sys.executable).with_name("newstape")
    with tempfile.TemporaryDirectory() as home:
        run([newstape, "init", "--no-sources", "--encoder", folder, "--home", home])
        wh = Warehouse(Home(home))
        with wh.write("benchmark") as db:
            ids = db.execute(
                "INSERT INTO news SELECT 'A', now(), now(), today(), t, NULL, NULL, NULL, "
                "text_id(t) FROM unnest(?) stories(t) RETURNING text_id",
                [texts],
            ).fetchall()
        started, peak = time.perf_counter(), 0
        process = psutil.Popen([newstape, "embed", "--home", home], stdout=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
        seconds = (time.perf_counter() - started) * compared / len(texts)
        key = find_checkpoint(str(folder)).key()
        vectors, _ = read_vectors(wh, key, [text_id for (text_id,) in ids[:compared]])
    return {"vectors": vectors, "seconds": seconds, "size": 0, "peak": peak, "on_gpu": 0}


def report(results: dict, folder: Path, texts: list[str]) -> None:
    checkpoint = find_checkpoint(str(folder))
    tokenizer = load_tokenizer(checkpoint)
    tokenizer.enable_truncation(checkpoint.token_limit())
    tokens = sum(map(len, tokenizer.encode_batch_fast(texts)))
    head = read_bert(checkpoint).head if checkpoint.pooling == "cls" else None

    def labels(vectors: np.ndarray) -> np.ndarray:
        pooled = vectors @ head.pooler.weight.T + head.pooler.bias
        pooled = pooled.clip(0) if head.relu else np.tanh(pooled)
        return (pooled @ head.classifier.weight.T + head.classifier.bias).argmax(axis=1)

    print(f"{len(texts):,} texts of {tokens / len(texts):.0f} tokens on average\n")
    print("| Set-up | Batch | Texts/s | Tokens/s | Fidelity | 1st pct | Same label | Peak MB |")
    print("|" + " --- |" * 8)
    exact, faithful = next(iter(results.values()))["vectors"], []
    for name, result in results.items():
        kept, seconds = fidelity(result["vectors"], exact), result["seconds"]
        same = np.mean(labels(result["vectors"]) == labels(exact)) if head else 1
        low = np.percentile(kept, 1)
        if kept.mean() >= 0.995 and low >= 0.98 and same >= 0.99 and "newstape" not in name:
            faithful.append(name)
        gpu = f" + {result['on_gpu'] / 1e6:,.0f} on the GPU" if result["on_gpu"] else ""
        print(
            f"| {name} | {result['size'] or ''} | {len(texts) / seconds:,.1f} "
            f"| {tokens / seconds:,.0f} | {kept.mean():.4f} | {low:.4f} "
            f"| {f'{same:.1%}' if head else ''} | {result['peak'] / 1e6:,.0f}{gpu} |"
        )
    print()
    if faithful:
        first, best = faithful[0], min(faithful, key=lambda name: results[name]["seconds"])
        for ours in (name for name in results if "newstape" in name):
            ratios = [results[name]["seconds"] / results[ours]["seconds"] for name in (first, best)]
            print(f"{ours}: {ratios[0]:.2f} x {first}, {ratios[1]:.2f} x {best} (fastest faithful)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add = parser.add_argument
    add("--news", type=Path, help="Parquet with title and summary; without it, made-up words")
    add("--model", default="google-bert/bert-base-uncased", help="a checkpoint, or `random`")
    add("--workload", choices=SIZES, default="headlines", help="`cold` times whole processes")
    add("--texts", type=int)
    add("--command-texts", type=int, default=0, help="also time `newstape embed` on this many")
    add("--batch-sizes", type=int, nargs="+", help="tried for each tuned rival; the best counts")
    add("--setups", nargs="+", help="also: `newstape half`, `newstape full`, `newstape compiled`")
    add("--rival-python", type=Path)
    add("--keep", type=Path, help="a folder that keeps this model's exports between runs")
    options = parser.parse_args()

    gpu, cold = torch_device() != "cpu", options.workload == "cold"
    count = options.texts or SIZES[options.workload][gpu]
    tuned = options.batch_sizes or ([256, 1024] if gpu else [4, 8, 16, 32])
    warming = 0 if cold else min(count // 10, 20_000)
    drawn = sample(options.news, options.workload, max(count + warming, options.command_texts))
    setups = options.setups or default_setups(gpu, bool(options.rival_python))
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch, "model")).resolve()
        if not (folder / "modules.json").exists():
            write_model(options.model, folder)
        if (
            set(setups) & set(EXPORTED)
            and not (folder / "openvino/openvino_model_int8.xml").exists()
        ):
            run([options.rival_python, SETUPS, "export", folder])
        # The first load on a machine prepares the int8 graph, as `export` does the rivals'.
        run([sys.executable, "-c", LOAD, folder])
        results = {}
        for name in setups:
            fixed = [0] if "newstape" in name else [32] if name == "st default" else None
            job = {
                "name": name,
                "folder": str(folder),
                "texts": drawn[:count],
                "warm_up": drawn[count : count + warming],
                "batch_sizes": fixed or (tuned[:1] if cold else tuned),
                "result": f"{scratch}/result.npz",
            }
            Path(scratch, "job.json").write_text(json.dumps(job))
            python = options.rival_python if name in EXPORTED else sys.executable
            whole = run([python, SETUPS, Path(scratch, "job.json")])
            results[name] = dict(np.load(job["result"])) | ({"seconds": whole} if cold else {})
        if options.command_texts:
            texts = drawn[: max(count, options.command_texts)]
            results["newstape embed"] = run_command(folder, texts, count)
        report(results, folder, drawn[:count])


if __name__ == "__main__":
    main()
