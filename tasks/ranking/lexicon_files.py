"""Importing FinProLex, NTUSD-Fin, the Loughran-McDonald master dictionary and plain word lists."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

import pandas as pd

from models.erai.lexicon import Role
from models.erai.text import Language, entry, language_of
from models.errors import UserError
from tasks.files.members import local_file
from tasks.files.tables import read_text
from tasks.ranking.tables import Screened, files_in, numbers, read_columns, replace_rows
from tasks.step import Outcome
from warehouse.store import Warehouse

Polarity = Literal["positive", "negative"]

_TOKENS = ("token", "word", "term")
_SCORES: dict[str, Role | None] = {
    "expertise_score": "expertise",
    "market_sentiment": "market",
    "score": None,
}
_COLUMNS = (*_TOKENS, *_SCORES, "negative", "positive")
_ROLE_NAMES: dict[Role, str] = {
    "expertise": "finprolex|expert",
    "tone": r"loughran|mcdonald|\blm\b|\btone\b",
    "market": "ntusd|finwords|market",
}
_POLARITY_NAMES: dict[Polarity, str] = {
    "positive": r"\b(pos|positive|bull|bullish)\b",
    "negative": r"\b(neg|negative|bear|bearish)\b",
}


@dataclass(frozen=True)
class LexiconFile:
    screened: Screened
    role: Role
    language: Language
    entries: pd.DataFrame
    unreadable: int


def import_lexicons(
    wh: Warehouse,
    paths: Sequence[str | Path],
    now: datetime,
    role: Role | None = None,
    polarity: Polarity | None = None,
    replace: bool = False,
) -> Outcome:
    """Loads all the files or none. A file replaces the earlier one of its name and role."""
    files = [read_lexicon(path, role, polarity) for path in files_in(paths)]
    origins = [f"{file.role}/{file.screened.path.name}" for file in files]
    if len(set(origins)) < len(origins):
        raise UserError("Two of these files have one name and role. Rename one.")
    notes = []
    with wh.write("importing lexicons") as db:
        if replace:
            db.execute("DELETE FROM lexicons WHERE origin NOT IN ?", [origins])
        for file, origin in zip(files, origins, strict=True):
            rows = file.entries.assign(role=file.role, language=file.language)
            replace_rows(db, "lexicons", rows, "origin", origin)
            file.screened.quarantine(db, "lexicon", now)
            signs = (
                f"{(rows['score'] > 0).sum():,} positive, {(rows['score'] < 0).sum():,} negative"
            )
            left = {"quarantined": len(file.screened.reasons), "not words": file.unreadable}
            notes.append(
                f"{file.screened.path.name}: {file.role} lexicon ({file.language}), {signs}"
                + "".join(f", {count:,} {why}" for why, count in left.items() if count)
                + "."
            )
    entries = sum(len(file.entries) for file in files)
    return Outcome(f"Loaded {entries:,} entries. `newstape rank` scores posts again.", notes=notes)


def read_lexicon(path: Path, role: Role | None, polarity: Polarity | None) -> LexiconFile:
    name = re.sub(r"[\W_]+", " ", path.name.lower())
    signs = [sign for sign, hint in _POLARITY_NAMES.items() if re.search(hint, name)]
    polarity = polarity or (signs[0] if len(signs) == 1 else None)
    is_table = local_file(path).format is not None
    if path.suffix.lower() in (".txt", ".csv", ".tsv"):
        is_table = polarity is None or _names_columns(read_text(path))
    screened, own_role = _table(path) if is_table else (_word_list(path, polarity), None)
    named = (each for each, hint in _ROLE_NAMES.items() if re.search(hint, name))
    rows = screened.rows[screened.rows["score"] != 0]
    language: Language = "zh" if (rows["token"].map(language_of) == "zh").mean() > 0.25 else "en"
    tokens = rows["token"].map(lambda token: entry(token, language))
    entries = rows["score"][tokens != ""].groupby(tokens).mean().reset_index()
    if entries.empty:
        raise UserError(f"{path} holds no word with a score. Check that it is a lexicon.")
    role = role or own_role or next(named, "market")
    return LexiconFile(screened, role, language, entries, int((tokens == "").sum()))


def _names_columns(text: str) -> bool:
    rows = (set(re.findall(r"\w+", line.lower())) for line in text.splitlines()[:60])
    return any(len(row & set(_COLUMNS)) > 1 and row & set(_TOKENS) for row in rows)


def _table(path: Path) -> tuple[Screened, Role | None]:
    raw = read_columns(path, _COLUMNS)
    token = next((name for name in _TOKENS if name in raw), None)
    scored = next((name for name in _SCORES if name in raw), None)
    if token and scored:
        score, role = numbers(path, raw[[scored]])[scored], _SCORES[scored]
    elif token and {"negative", "positive"} <= set(raw):
        # The year in which a word joined a list, or minus the year in which it left.
        years = numbers(path, raw[["positive", "negative"]].fillna("0"))
        listed = (years > 0).astype(float).where(years.notna())
        score, role = listed["positive"] - listed["negative"], "tone"
    else:
        raise UserError(
            f"{path} is not a lexicon. A table needs `token` with `expertise_score`, "
            "`market_sentiment` or `score`, or else `Word`, `Negative` and `Positive`. For a plain "
            "list of words, give --polarity."
        )
    rows = pd.DataFrame({"token": raw[token], "score": score})
    faults = {"the word is missing": raw[token].isna(), "the score is not a number": score.isna()}
    return Screened.of(path, raw, rows, faults), role


def _word_list(path: Path, polarity: Polarity | None) -> Screened:
    if polarity is None:
        raise UserError(
            f"{path}: its name does not say which side its words are on. End it in .pos or .neg, "
            "or give --polarity."
        )
    lines = pd.Series(read_text(path).splitlines(), dtype="str").str.strip(" \t\"',\ufeff")
    raw = lines[(lines != "") & ~lines.str.match(r";|#(\s|$)")].to_frame("token")
    rows = raw.assign(score=1.0 if polarity == "positive" else -1.0)
    several = raw["token"].str.contains(r"[\t,;]|\s[-+]?\d*\.\d+$")
    return Screened.of(path, raw, rows, {"the line holds more than a word or phrase": several})
