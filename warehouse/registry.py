"""Saved models, and which one is each target's champion on each day."""

import json
import shutil
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from duckdb import DuckDBPyConnection

from warehouse.errors import DamagedModelError, WarehouseError
from warehouse.files import atomic_path, checksum
from warehouse.home import Home
from warehouse.queries import scalar

_COLUMNS = "model_id, target, recipe, cutoff_day, encoder, metrics, note, checksum"


@dataclass(frozen=True)
class Model:
    """A row of `models`. It was fitted on what was known at the cutoff of `cutoff_day`."""

    model_id: str
    target: str
    recipe: str
    cutoff_day: date
    encoder: str | None
    metrics: Mapping[str, object]
    note: str | None
    checksum: str


def save(
    home: Home,
    write: Callable[[Path], object],
    *,
    target: str,
    recipe: str,
    cutoff_day: date,
    encoder: str | None,
    metrics: Mapping[str, object],
    note: str | None = None,
) -> Model:
    """Keep what `write` puts in a folder, without the lock. Equal files get an equal id."""
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch))
        digest = checksum(Path(scratch))
        model_id = f"{target}-{cutoff_day:%Y%m%d}-{digest[:8]}"
        with atomic_path(home.models / model_id) as partial:
            shutil.copytree(scratch, partial)
            shutil.copymode(home.models, partial)
    return Model(model_id, target, recipe, cutoff_day, encoder, metrics, note, digest)


def register(db: DuckDBPyConnection, model: Model, now: datetime) -> None:
    if scalar(db, "SELECT count(*) FROM models WHERE model_id = ?", [model.model_id]):
        return
    row = vars(model) | {"metrics": json.dumps(model.metrics)}
    db.execute(
        f"INSERT INTO models ({_COLUMNS}, trained_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [*row.values(), now],
    )


def folder(home: Home, model: Model) -> Path:
    """The model's files, checked against what was saved."""
    path = home.models / model.model_id
    if not path.exists() or checksum(path) != model.checksum:
        raise DamagedModelError(f"{path} is missing or damaged. `newstape train` rebuilds it.")
    return path


def is_intact(home: Home, model: Model) -> bool:
    try:
        folder(home, model)
    except DamagedModelError:
        return False
    return True


def get(db: DuckDBPyConnection, model_id: str) -> Model:
    rows = db.execute(f"SELECT {_COLUMNS} FROM models WHERE model_id = ?", [model_id]).fetchall()
    if not rows:
        raise WarehouseError(f"There is no model {model_id!r}. `newstape models` lists them.")
    row = dict(zip(_COLUMNS.split(", "), rows[0], strict=True))
    return Model(**row | {"metrics": json.loads(row["metrics"])})


def champion(db: DuckDBPyConnection, target: str, day: date = date.max) -> Model | None:
    """The model that serves `target` on `day`; never one fitted at a later cutoff."""
    history = _history(db, target, day)
    return get(db, history[-1].model_id) if history else None


def is_held(db: DuckDBPyConnection, target: str, day: date = date.max) -> bool:
    """Whether a rollback keeps the champion in place on `day`."""
    by_hand = [step.action for step in _history(db, target, day) if step.action != "trained"]
    return by_hand[-1:] == ["rollback"]


def is_due(db: DuckDBPyConnection, target: str, day: date, every: int) -> bool:
    """Whether `target` has no champion on `day`, or one that is `every` trading days old."""
    serving = champion(db, target, day)
    if serving is None:
        return True
    age = scalar(
        db, "SELECT count(*) FROM sessions WHERE day > ? AND day <= ?", [serving.cutoff_day, day]
    )
    return age >= every and not is_held(db, target, day)


def promote_trained(db: DuckDBPyConnection, model: Model, now: datetime) -> bool:
    """Register `model` and let it serve from its cutoff, unless a rollback holds then."""
    register(db, model, now)
    if is_held(db, model.target, model.cutoff_day):
        return False
    serving = champion(db, model.target, model.cutoff_day)
    if serving is None or serving.model_id != model.model_id:
        _record(db, model.target, _Step(model.model_id, model.cutoff_day, "trained"), now)
    return True


def promote(db: DuckDBPyConnection, model: Model, now: datetime) -> None:
    """Put `model` in the newest champion's place by hand. This ends a rollback."""
    from_day = max([model.cutoff_day, *(step.from_day for step in _history(db, model.target))])
    _record(db, model.target, _Step(model.model_id, from_day, "promoted"), now)


def rollback(db: DuckDBPyConnection, target: str, now: datetime) -> Model:
    """Bring back the champion before this one, and hold it until it is released."""
    history = _history(db, target)
    lineage: list[str] = []
    for step in history:
        if step.action == "rollback" and step.model_id in lineage:
            while lineage[-1] != step.model_id:
                lineage.pop()
        elif lineage[-1:] != [step.model_id]:
            lineage.append(step.model_id)
    if len(lineage) < 2:
        raise WarehouseError(f"{target} has no earlier champion to roll back to.")
    _record(db, target, _Step(lineage[-2], history[-1].from_day, "rollback"), now)
    return get(db, lineage[-2])


def release(db: DuckDBPyConnection, target: str, now: datetime) -> None:
    """End a rollback, so that the champion is refitted when due."""
    if not is_held(db, target):
        raise WarehouseError(f"No rollback holds for {target}.")
    last = _history(db, target)[-1]
    _record(db, target, _Step(last.model_id, last.from_day, "release"), now)


@dataclass(frozen=True)
class _Step:
    model_id: str
    from_day: date
    action: str


def _history(db: DuckDBPyConnection, target: str, day: date = date.max) -> list[_Step]:
    rows = db.execute(
        "SELECT model_id, from_day, action FROM promotions "
        "WHERE target = ? AND from_day <= ? ORDER BY from_day, sequence",
        [target, day],
    )
    return [_Step(*row) for row in rows.fetchall()]


def _record(db: DuckDBPyConnection, target: str, step: _Step, now: datetime) -> None:
    db.execute(
        "INSERT INTO promotions SELECT count(*) + 1, ?, ?, ?, ?, ? FROM promotions",
        [target, step.model_id, step.from_day, step.action, now],
    )
