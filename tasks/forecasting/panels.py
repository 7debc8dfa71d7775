"""Reading a panel out of the warehouse."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection
from scipy import sparse

from models.errors import UserError
from models.forecast.panel import BARS, Array, Panel, Stories, Texts
from models.forecast.recipe import Recipe
from models.forecast.requirements import FEWEST_STORIES
from models.forecast.tokens import WORDS, tokenise
from tasks.embedding.encoders import known_encoders
from tasks.embedding.vectors import read_vectors
from tasks.forecasting.settings import ForecastSettings
from warehouse.calendar import days_before
from warehouse.queries import scalar, sql
from warehouse.store import Warehouse


def read_panel(
    wh: Warehouse, last: date, known_at: datetime, *, bar_days: int, story_days: int
) -> Panel:
    """Bars before `last` and stories published by `known_at`. Its texts are ids only."""
    with wh.read() as db:
        first_bar = scalar(db, "SELECT min(day) FROM prices") or last
        first = min(max(days_before(db, last, bar_days), first_bar), last)
        sessions = db.execute(
            "SELECT day, open_at::TIMESTAMP AS open_at, close_at::TIMESTAMP AS close_at, "
            "cutoff_at::TIMESTAMP AS cutoff_at FROM sessions WHERE day BETWEEN ? AND ? ORDER BY 1",
            [first, last],
        ).fetchnumpy()
        bars = db.execute(sql(__file__, "grid_bars"), {"first": first, "last": last}).df()
        span = {"first": max(days_before(db, last, story_days), first), "last": last}
        news = db.execute(sql(__file__, "stories"), span | {"known_at": known_at}).df()

    days = np.asarray(sessions.pop("day"), "datetime64[D]")
    tickers = pd.Index(sorted(bars["ticker"].unique()))

    def places(rows: pd.DataFrame) -> tuple[Array, Array]:
        day = np.searchsorted(days, rows["day"].to_numpy("datetime64[D]"))
        return day, tickers.get_indexer(rows["ticker"])

    grids: dict[str, Any] = {name: np.full((len(days), len(tickers)), np.nan) for name in BARS}
    grids |= {name: np.zeros((len(days), len(tickers)), bool) for name in ("jump", "member")}
    where = places(bars)
    for name, grid in grids.items():
        grid[where] = bars[name].to_numpy(grid.dtype)
    ids, text = np.unique(news["text_id"].to_numpy(), return_inverse=True)
    stories = Stories(*places(news), text, news["published_at"].to_numpy())
    return Panel(days, tuple(tickers), **sessions, **grids, stories=stories, texts=_unread(ids))


def with_texts(
    wh: Warehouse, panel: Panel, encoder: str, recipes: Iterable[Recipe], settings: ForecastSettings
) -> Panel:
    """The panel with all that the recipes read of its texts. A text with no vector is an error."""
    variants = {name for made_by in recipes for name in made_by.variants}
    used, text = np.unique(panel.stories.text, return_inverse=True)
    ids = panel.texts.ids[used]
    panel = replace(panel, stories=replace(panel.stories, text=text), texts=_unread(ids))
    if not variants or not len(ids):
        return replace(panel, texts=replace(panel.texts, encoder=encoder))
    vectors, sentiment = read_vectors(wh, encoder, ids)
    words = tokenise(_strings(wh, ids, "title") if "reader" in variants else [""] * len(ids))
    extras = {}
    if "attention" in variants and settings.attention_keys:
        extras["keys"] = read_vectors(wh, _encoder_named(wh, settings.attention_keys), ids)[0]
    if "co-fine-tuned" in variants:
        from models.forecast.lower_layers import read_lower_layers

        with wh.read() as db:
            record = known_encoders(db)[encoder]
        rows = np.unique(panel.stories.text[panel.from_newest == 0])
        bodies = _strings(wh, ids[rows], "story(title, summary)")
        extras |= read_lower_layers(record.checkpoint(wh.home), rows, bodies)
    return replace(panel, texts=Texts(ids, words, vectors, sentiment, encoder, extras))


def require_join(db: DuckDBPyConnection, panel: Panel, known_at: datetime) -> None:
    """Refuse news that matches no price, which would otherwise pass for a market with no news."""
    if len(panel.stories):
        return
    ((stories, tickers),) = db.execute(
        "SELECT count(*), list(DISTINCT ticker ORDER BY ticker)[:5] FROM news "
        "WHERE day > ? AND published_at <= ? AND ticker NOT IN (SELECT ticker FROM prices)",
        [panel.days[0].item(), known_at],
    ).fetchall()
    if stories >= FEWEST_STORIES:
        raise UserError(
            f"None of {stories:,} stories matches a ticker with prices: news is for "
            f"{', '.join(tickers)}, and prices for {', '.join(panel.tickers[:5])}. Import the "
            'missing prices, or set `recipe = "price-only"` under [forecast] in newstape.toml.'
        )


def as_rows(panel: Panel, start: int, chosen: Array, **grids: Array) -> pd.DataFrame:
    """The `chosen` cells of grids that begin at row `start`, one a row."""
    day, ticker = np.nonzero(chosen)
    keys = {"ticker": pd.Index(panel.tickers, dtype=str)[ticker], "day": panel.days[start + day]}
    return pd.DataFrame(keys | {name: values[chosen] for name, values in grids.items()})


def _unread(ids: Array) -> Texts:
    words = sparse.csr_array((len(ids), WORDS), dtype=np.int8)
    return Texts(ids, words, np.zeros((len(ids), 0), "f2"), np.full(len(ids), np.nan))


def _strings(wh: Warehouse, ids: Array, expression: str) -> list[str]:
    """One string for each of the sorted `ids`."""
    with wh.read() as db:
        db.register("wanted", pa.table({"text_id": ids}))
        rows = db.sql(
            f"SELECT min({expression}) FROM news SEMI JOIN wanted USING (text_id) "
            "GROUP BY text_id ORDER BY text_id"
        )
        strings: list[str] = rows.to_arrow_table().column(0).to_pylist()
    return strings


def _encoder_named(wh: Warehouse, name: str) -> str:
    with wh.read() as db:
        known = known_encoders(db)
    for key, record in reversed(known.items()):
        if name in (key, record.name):
            return key
    raise UserError(
        f"`attention_keys` names {name}, and this home has vectors only of {', '.join(known)}. "
        "Make it the encoder and run `newstape embed`, or leave `attention_keys` empty."
    )
