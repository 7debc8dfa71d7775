"""Finished parts of a backtest, kept on disk so that an interrupted one resumes."""

from collections.abc import Callable
from pathlib import Path

from models.forecast.state import State, read_state, write_state
from warehouse.files import atomic_path, remove


class Checkpoints:
    """The folder's name must identify the data and the settings."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.resumed = 0

    def once(self, name: str, compute: Callable[[], State]) -> State:
        path = self.folder / name
        if path.exists():
            self.resumed += 1
            return read_state(path)
        state = compute()
        with atomic_path(path) as partial:
            partial.mkdir()
            write_state(state, partial)
        return state

    def clear(self) -> None:
        remove(self.folder)
