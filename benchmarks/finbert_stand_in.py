"""Fine-tune bert-base-uncased on SEntFiN into a stand-in for ProsusAI/finbert.

    python benchmarks/finbert_stand_in.py SEntFiN.csv OUT

The checkpoint has FinBERT's architecture, vocabulary and labels, so `OUT` works wherever an
encoder is named. It is not FinBERT: it has read 9,000 headlines, not a financial corpus.
SEntFiN is by Sinha et al. (MIT licence), who labelled it.
"""

import argparse
import re
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from tqdm import tqdm
from transformers import AutoModelForSequenceClassification, AutoTokenizer

BASE = "google-bert/bert-base-uncased"
LABELS = ("positive", "negative", "neutral")
HELD_OUT = 800
BATCH = 32


def read_headlines(path: Path) -> pd.DataFrame:
    """The distinct headlines whose companies all carry one label, in a seeded order."""
    rows = pd.read_csv(path).drop_duplicates("Title")
    found = [set(re.findall(rf"['\"]({'|'.join(LABELS)})['\"]", d)) for d in rows["Decisions"]]
    rows["label"] = [LABELS.index(min(labels)) if len(labels) == 1 else -1 for labels in found]
    return rows[rows["label"] >= 0].sample(frac=1, random_state=0).reset_index(drop=True)


def batches(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """Batches of similar length, so that little of each is padding."""
    ordered = rows.sort_values("tokens", kind="stable")
    return [ordered.iloc[start : start + BATCH] for start in range(0, len(ordered), BATCH)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentfin", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--frozen-layers", type=int, default=6)
    args = parser.parse_args()

    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(BASE)
    model = AutoModelForSequenceClassification.from_pretrained(
        BASE, id2label=dict(enumerate(LABELS)), label2id={n: i for i, n in enumerate(LABELS)}
    )
    model.bert.embeddings.requires_grad_(False)
    model.bert.encoder.layer[: args.frozen_layers].requires_grad_(False)

    rows = read_headlines(args.sentfin)
    rows["tokens"] = [len(ids) for ids in tokenizer(list(rows["Title"]))["input_ids"]]
    held_out, training = rows.iloc[:HELD_OUT], batches(rows.iloc[HELD_OUT:])
    half = torch.cpu.get_capabilities().get("avx512_bf16", False)

    def logits(batch: pd.DataFrame) -> torch.Tensor:
        inputs = tokenizer(list(batch["Title"]), padding=True, return_tensors="pt")
        with torch.autocast("cpu", torch.bfloat16, enabled=half):
            scores: torch.Tensor = model(**inputs).logits
        return scores.float()

    learned = [p for p in model.parameters() if p.requires_grad]
    optimiser = torch.optim.AdamW(learned, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 1e-4, args.epochs * len(training), pct_start=0.1, anneal_strategy="linear"
    )
    rng = np.random.default_rng(0)
    order = np.concatenate([rng.permutation(len(training)) for _ in range(args.epochs)])
    model.train()
    for index in tqdm(order, "fine-tuning", mininterval=20):
        batch = training[index]
        optimiser.zero_grad()
        wanted = torch.tensor(batch["label"].to_numpy())
        torch.autograd.backward(torch.nn.functional.cross_entropy(logits(batch), wanted))
        torch.nn.utils.clip_grad_norm_(learned, 1.0)
        optimiser.step()
        schedule.step()

    model.eval()
    model.save_pretrained(args.out)
    tokenizer.save_pretrained(args.out)
    with torch.no_grad():
        right = sum(
            int((logits(batch).argmax(1).numpy() == batch["label"].to_numpy()).sum())
            for batch in batches(held_out)
        )
    print(f"{len(rows) - HELD_OUT} headlines; held-out accuracy {right / HELD_OUT:.3f}")


if __name__ == "__main__":
    main()
