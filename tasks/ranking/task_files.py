"""The ERAI task's official files: pairs, posts to rank, and the answers to both."""

import json
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import pandas as pd

from models.erai.corpus import Floats
from models.errors import UserError
from tasks.ranking.tables import Screened, files_in, numbers, read_columns, replace_rows
from tasks.step import Outcome
from warehouse.files import atomic_path
from warehouse.store import Warehouse

_TEXTS = ["post1", "post2", "post1_en", "post2_en"]
_VALUES = ["mpp1", "mpp2", "ml1", "ml2"]
_LABELS = ["mpp_label", "ml_label"]


def read_pairs(path: Path) -> Screened:
    """Rows as the table `pairs` has them. A missing label is taken from the two outcomes."""
    raw = _read(path, ["post1", "post2"], [*_TEXTS, *_VALUES, *_LABELS])
    cells = raw.reindex(columns=[*_TEXTS, *_VALUES, *_LABELS]).astype("str")
    values = numbers(path, cells[[*_VALUES, *_LABELS]])
    unread = (values.isna() & cells[values.columns].notna()).any(axis=1)
    not_binary = (values[_LABELS].notna() & ~values[_LABELS].isin([0, 1])).any(axis=1)
    leads = values["mpp1"] - values["mpp2"], values["ml2"] - values["ml1"]
    for label, lead in zip(_LABELS, leads, strict=True):
        values[label] = values[label].fillna((lead > 0).astype(float).where(lead.abs() > 0))
    rows = cells[_TEXTS].join(values).assign(pair_id=raw["index"], position=raw.index + 1)
    faults = {
        "a post is empty": cells[["post1", "post2"]].isna().any(axis=1),
        "an outcome or a label is not a number": unread,
        "a label is neither 0 nor 1": not_binary,
    }
    return Screened.of(path, raw, rows, faults | _index_faults(raw))


def read_posts(path: Path) -> pd.DataFrame:
    """A ranking file as `index`, `text` and `translation`. An empty post stays, to be ranked."""
    raw = _read(path, ["post_rationale"], ["post_rationale", "post_rationale_en"])
    rows = raw[["index"]].assign(
        text=raw["post_rationale"].fillna(""), translation=raw.get("post_rationale_en")
    )
    return Screened.of(path, raw, rows, _index_faults(raw)).require_sound()


def import_pairs(wh: Warehouse, paths: Sequence[str | Path], now: datetime) -> Outcome:
    """Loads all the files or none. Each is a set, which replaces an earlier one of its name."""
    files = [read_pairs(path) for path in files_in(paths)]
    if len({file.path.stem for file in files}) < len(files):
        raise UserError("Two of these files have one name, which names their set. Rename one.")
    notes = []
    with wh.write("importing pairs") as db:
        for file in files:
            replace_rows(db, "pairs", file.rows, "pair_set", file.path.stem)
            file.quarantine(db, "pairs", now)
            notes.append(
                f"{file.path.stem}: {len(file.rows):,} pairs, of which "
                f"{len(file.rows[_LABELS].dropna()):,} labelled; {len(file.reasons):,} quarantined."
            )
    return Outcome(f"Loaded {sum(len(file.rows) for file in files):,} pairs.", notes=notes)


def write_answers(path: Path, pairs: pd.DataFrame, answers: Floats) -> None:
    """The pairs with `MPP_prediction` and `ML_prediction` added. An abstention is null."""
    given = pairs[[*_TEXTS, *_VALUES, *_LABELS]].dropna(axis=1, how="all")
    table = given.assign(mpp_prediction=answers[:, 0], ml_prediction=answers[:, 1])
    table = table.astype({name: "Int64" for name in table if name.startswith(("mpp_", "ml_"))})
    table.columns = [name.replace("mpp", "MPP").replace("ml", "ML") for name in table]
    records = table.astype(object).where(table.notna(), None).to_dict("records")
    indexes = map(_index, pairs["pair_id"])
    _write(path, [{"index": index} | row for index, row in zip(indexes, records, strict=True)])


def write_ranking(path: Path, indexes: Sequence[str]) -> None:
    _write(path, [_index(index) for index in indexes])


def _read(path: Path, required: list[str], known: list[str]) -> pd.DataFrame:
    raw = read_columns(path, ["index", *known])
    if missing := [name for name in required if name not in raw]:
        raise UserError(
            f"{path} has no `{missing[0]}`. Pairs need `post1` and `post2`; posts to rank need "
            "`post_rationale`, and go to `newstape rank --file`."
        )
    return raw if "index" in raw else raw.assign(index=raw.index.astype("str"))


def _index_faults(raw: pd.DataFrame) -> dict[str, "pd.Series[bool]"]:
    return {
        "the index is missing": raw["index"].isna(),
        "an earlier row has the same index": raw["index"].duplicated(),
    }


def _index(text: str) -> int | str:
    whole = text.removesuffix(".0")  # as pandas writes a column of numbers that has a gap
    return int(whole) if whole.isdecimal() and str(int(whole)) == whole else text


def _write(path: Path, document: object) -> None:
    try:
        with atomic_path(path) as partial:
            partial.write_text(json.dumps(document, ensure_ascii=False, indent=1), encoding="utf-8")
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Give another --out.") from error
