"""Recognising FNSPID's files, which cover thousands of tickers and are cut to the universe."""

from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from tasks.files.members import Member
from tasks.files.tickers import normalise_ticker


def is_news(names: Sequence[str]) -> bool:
    return {"Article_title", "Stock_symbol"} <= set(names)


def is_unwanted_history(member: Member, universe: Collection[str]) -> bool:
    """Whether this is the price archive's file for a ticker outside the universe."""
    in_archive = PurePosixPath(member.origin).parent.name == "full_history"
    return in_archive and bool(universe) and normalise_ticker(member.stem) not in universe
