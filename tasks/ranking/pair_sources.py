"""Where pairs come from: imported sets, or posts with outcomes. Frames are shaped like `pairs`."""

from datetime import date
from itertools import islice

import pandas as pd
from duckdb import DuckDBPyConnection

from models.erai.pairs import Example, Pair
from models.erai.text import Language, by_language
from models.errors import UserError
from tasks.ranking.outcomes import update_outcomes
from warehouse.queries import sql
from warehouse.store import Warehouse

_VERSIONS = ["post1", "post1_en", "post2", "post2_en"]
_LANGUAGE_NAMES = {"en": "English", "zh": "Chinese"}


def imported_pairs(db: DuckDBPyConnection, name: str) -> pd.DataFrame:
    pairs = db.execute("FROM pairs WHERE pair_set = ? ORDER BY position", [name]).df()
    if pairs.empty:
        known = db.execute("SELECT DISTINCT pair_set FROM pairs ORDER BY 1").fetchall()
        raise UserError(
            f"{name!r} is neither a file nor an imported set of pairs "
            f"({', '.join(each for (each,) in known) or 'there is none'})."
        )
    return pairs


def drawn_pairs(
    wh: Warehouse, window: int, since: date, day: date, most: int, language: Language | None
) -> pd.DataFrame:
    """Of posts from `since` on that had matured by `day`, and that can be read in `language`."""
    update_outcomes(wh, window, day)
    with wh.read() as db:
        pairs = db.execute(sql(__file__, "draw_pairs"), {"since": since, "day": day}).df()
    rows = pairs[_VERSIONS].fillna("").itertuples()
    readable = (
        row[0]
        for row in rows
        if language is None or language in by_language(*row[1:3]).keys() & by_language(*row[3:])
    )
    return pairs.loc[list(islice(readable, most))].reset_index(drop=True)


def labelled_pairs(
    wh: Warehouse, window: int, name: str | None, day: date, most: int, language: Language | None
) -> pd.DataFrame:
    """To learn from: the set `name`, or else posts whose outcomes were known at `day`'s cutoff."""
    if name:
        with wh.read() as db:
            pairs = imported_pairs(db, name)
    else:
        pairs = drawn_pairs(wh, window, date.min, day, most, language)
    pairs = pairs.dropna(subset=["mpp_label", "ml_label"]).head(most)
    if pairs.empty:
        raise UserError(
            f"The set {name!r} has no labels. Name one that has."
            if name
            else f"There is nothing to learn from: by {day}, no two posts in this language had a "
            "declared stance and an outcome. Give a later day, or a set with --learn-from."
        )
    return pairs


def texts_of(pairs: pd.DataFrame, language: Language | None) -> list[Pair]:
    """The posts in `language`, or as they were written."""

    def version(text: str, translation: object) -> str:
        if language is None:
            return text
        versions = by_language(text, translation if isinstance(translation, str) else None)
        if language not in versions:
            raise UserError(
                f"The post {text[:30]!r} has no {_LANGUAGE_NAMES[language]} version. Import its "
                "translation, or leave out --language to read each post as it was written."
            )
        return versions[language]

    rows = pairs[_VERSIONS].itertuples(index=False)
    return [(version(*row[:2]), version(*row[2:])) for row in rows]


def examples_of(pairs: pd.DataFrame, language: Language | None) -> list[Example]:
    labels = pairs[["mpp_label", "ml_label"]].astype(int).to_numpy().tolist()
    texts = texts_of(pairs, language)
    return [Example(*pair, *label) for pair, label in zip(texts, labels, strict=True)]
