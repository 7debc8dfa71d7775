"""Each source's marks, kept as files so that fetching needs no lock on the warehouse."""

import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from urllib.parse import quote, unquote

from tasks.sources.source import Mark
from warehouse.files import atomic_path
from warehouse.home import Home


def marks_folder(home: Home) -> Path:
    return home.state / "marks"


def read_marks(home: Home, source: str) -> dict[str, Mark]:
    return {
        unquote(path.stem): Mark.model_validate_json(path.read_bytes())
        for path in sorted((marks_folder(home) / source).glob("*.json"))
    }


def write_mark(home: Home, source: str, subject: str, mark: Mark) -> None:
    with atomic_path(marks_folder(home) / source / f"{quote(subject, safe='')}.json") as partial:
        partial.write_text(mark.model_dump_json(), encoding="utf-8")


def set_in_use(home: Home, subjects: Mapping[str, Collection[str]]) -> None:
    """Note which sources and tickers are in use. The marks of others stay, in case they return."""
    text = json.dumps({source: sorted(names) for source, names in subjects.items()})
    path = marks_folder(home) / "in_use.json"
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        with atomic_path(path) as partial:
            partial.write_text(text, encoding="utf-8")


def marks_in_use(home: Home) -> Iterator[tuple[str, str, Mark]]:
    path = marks_folder(home) / "in_use.json"
    for source, subjects in (json.loads(path.read_bytes()) if path.exists() else {}).items():
        marks = read_marks(home, source)
        yield from ((source, subject, marks[subject]) for subject in subjects if subject in marks)
