"""Fine-tuning T5 on labelled pairs, and keeping it in the registry."""

import numpy as np

from models.erai.text import Language
from models.errors import UserError
from tasks.moment import Moment
from tasks.pool import Pool
from tasks.ranking.pair_sources import examples_of, labelled_pairs
from tasks.ranking.settings import RankingSettings
from tasks.step import Outcome
from warehouse import registry
from warehouse.store import Warehouse

TARGET = "pairs"


def train_t5(
    wh: Warehouse,
    settings: RankingSettings,
    moment: Moment,
    learn_from: str | None,
    language: Language,
    most: int,
    epochs: int,
    pool: Pool | None = None,
) -> Outcome:
    """Fine-tunes on the set `learn_from`, or else on posts that had matured at `moment`."""
    pairs = labelled_pairs(wh, settings.window, learn_from, moment.day, most, language)
    examples = examples_of(pairs, language)
    from models.erai.t5 import T5Judge, example_arrays

    folder = wh.home.root / settings.t5_model
    folders = {"checkpoint": folder} if folder.is_dir() else {}
    judge = T5Judge(folders.get("checkpoint", settings.t5_model))
    judge.require_readable([example.first for example in examples])
    options = {"epochs": epochs} | ({} if folders else {"checkpoint": settings.t5_model})
    job = "models.erai.t5:fine_tune"
    (weights,) = (pool or Pool()).map(job, [example_arrays(examples)], options, folders)
    losses = weights["losses"]
    if not np.isfinite(losses).all():
        raise UserError(f"Fine-tuning {settings.t5_model} diverged. Try another `t5_model`.")
    model = registry.save(
        wh.home,
        lambda target: judge.save(target, weights),
        target=TARGET,
        recipe=settings.t5_model,
        cutoff_day=moment.day,
        encoder=None,
        metrics={"pairs": len(examples), "epochs": epochs, "language": language},
    )
    with wh.write("promoting the T5 model") as db:
        serves = registry.promote_trained(db, model, moment.now)
    return Outcome(
        f"Fine-tuned {model.model_id} on {len(examples):,} pairs; the loss went from "
        f"{losses[0]:.3f} to {losses[-10:].mean():.3f}.",
        notes=[] if serves else ["A rollback holds the earlier model in place."],
    )
