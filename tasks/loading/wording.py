"""Keeping messages short when hundreds of tickers or files have the same story."""

from collections.abc import Sequence

_MOST = 8


def listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST
    return ", ".join(names[:_MOST]) + (f" and {more:,} more" if more > 0 else "")


def at_most(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST
    return lines if more <= 1 else [*lines[:_MOST], f"... and {more:,} more of the kind."]
