"""Finding the table in a grid of cells: under title rows, above footers, between blank rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice

from models.errors import UserError
from tasks.files.raw import HeaderScore, RawTable, Row, in_chunks
from tasks.files.tickers import normalise_ticker

HEAD_ROWS = 60
_MAX_FOOTER_ROWS = 20
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|average|mean|合计):?", re.IGNORECASE)


def table_in_grid(rows: Iterable[Row], score: HeaderScore) -> RawTable:
    """The table under the row that looks most like a header."""
    filled = (row for row in rows if any(map(str.strip, row[1])))
    head = list(islice(filled, HEAD_ROWS))
    if not head:
        raise UserError("it is empty. Export it again.")
    grid = [_trimmed([cell.strip() for cell in cells]) for _, cells, _ in head]
    at = max(range(len(grid)), key=lambda index: score(grid[index]))
    names, first = _with_ticker_row(grid, at) or (grid[at], at + 1)
    if _has_unnamed_index(len(names), grid[first:]):
        names = ["", *names]
    if not names[0] and score(["Date", *names[1:]]) > score(names):
        names = ["Date", *names[1:]]
    notes: list[str] = []
    body = _fitted(_without_footer(chain(head[first:], filled), notes), names, head[at][1])
    return RawTable(names, in_chunks(names, body), notes=notes)


def _trimmed(cells: list[str]) -> list[str]:
    while not cells[-1]:
        cells.pop()
    return cells


def _with_ticker_row(grid: list[list[str]], at: int) -> tuple[list[str], int] | None:
    """Joins yfinance's header rows into the names that pandas gives them: `('Close', 'AAPL')`."""
    for other in (at + 1, at - 1):
        if not 0 <= other < len(grid):
            continue
        label, *tickers = grid[other]
        labelled = label.lower() in ("ticker", "symbol", "symbols")
        below = grid[max(at, other) + 1 :][:1]
        dated = bool(below) and below[0] in (["Date"], ["Datetime"])
        if not (dated or (other > at and (labelled or not label))):
            continue
        spelt = all(not cell or (cell.isupper() and normalise_ticker(cell)) for cell in tickers)
        if not spelt or not tickers or not (dated or len(grid[other]) == len(grid[at])):
            continue
        width = max(len(grid[at]), len(grid[other]))
        pairs = zip(_unmerged(grid[at], width), _unmerged(grid[other], width), strict=True)
        return ["Date", *map(str, list(pairs)[1:])], max(at, other) + 1 + dated
    return None


def _unmerged(cells: Sequence[str], width: int) -> Iterator[str]:
    """A merged cell has its value only in its first column."""
    return accumulate([*cells, *[""] * (width - len(cells))], lambda left, cell: cell or left)


def _has_unnamed_index(width: int, rows: list[list[str]]) -> bool:
    """Whether rows start with a row number that the header does not name."""
    numbered = sum(len(cells) == width + 1 and cells[0].isdigit() for cells in rows)
    return numbered > len(rows) / 2 and all(len(cells[0]) < 8 for cells in rows[:1])


def _without_footer(rows: Iterable[Row], notes: list[str]) -> Iterator[Row]:
    """Drops remarks and totals at the end. In mid-table they stay, to be quarantined."""
    held: list[Row] = []
    for row in rows:
        first = row[1][0].strip()
        lone = not first[:1].isdigit() and not any(map(str.strip, row[1][1:]))
        if (lone or _TOTAL.fullmatch(first)) and len(held) < _MAX_FOOTER_ROWS:
            held.append(row)
            continue
        if held:
            yield from held
            held = []
        yield row
    if held:
        notes.append(f"left out the footer from line {held[0][0]} ({held[0][1][0][:40]!r})")


def _fitted(rows: Iterable[Row], names: list[str], header: list[str]) -> Iterator[Row]:
    """Gives each row the header's width. One that had another width is flawed, never shifted."""
    width = len(names)
    for number, cells, flaw in rows:
        if cells == header:
            continue
        if len(cells) != width:
            if len(cells) < width or any(map(str.strip, cells[width:])):
                flaw = f"the row has {len(cells)} fields where the header has {width}"
                cells = [*cells[: width - 1], ",".join(cells[width - 1 :])]
            cells = (cells + [""] * width)[:width]
        yield number, cells, flaw
