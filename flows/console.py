"""Showing results in a terminal, where users' text must not act as markup or control codes."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import pandas as pd

_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str = "", *, color: str | None = None, err: bool = False) -> None:
    click.secho(_CONTROL_CODES.sub("\ufffd", text), fg=color, err=err)


def cell(value: object) -> str:
    """A value as it reads in a table."""
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1e6 else f"{value:.6g}"
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    return " ".join(str(value).split())


def frame_rows(frame: "pd.DataFrame") -> list[tuple[object, ...]]:
    return list(frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None))


def show_table(columns: Sequence[str], rows: Iterable[Sequence[object]], widest: int = 100) -> None:
    from rich.cells import cell_len, set_cell_size

    def clipped(text: str) -> str:
        return text if cell_len(text) <= widest else set_cell_size(text, widest - 1) + "…"

    lines = [[clipped(cell(value)) for value in row] for row in (columns, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["─" * width for width in widths])
    for line in lines:
        say("  ".join(map(set_cell_size, line, widths)).rstrip())


def show_frame(title: str, frame: "pd.DataFrame", most: int = 10) -> None:
    say(f"\n{title}" + (f" (first {most} of {len(frame)})" if len(frame) > most else ""))
    show_table(list(frame.columns), frame_rows(frame.head(most)))
