"""inbox/: each file is imported once, and again if it changes. None is moved or deleted."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from models.errors import UserError
from tasks.files.members import is_hidden, local_file
from tasks.files.options import KINDS, ImportOptions, Kind
from tasks.sources.settings import InboxSettings
from warehouse.files import atomic_path, checksum, stamp
from warehouse.home import Home

if TYPE_CHECKING:
    from tasks.loading.staging import Batch

_UNFINISHED = (".tmp", ".part", ".partial", ".crdownload", ".filepart")
HINT = "For the inbox, reading options are set under [sources.inbox] in newstape.toml."


def queue_inbox(home: Home, settings: InboxSettings) -> int:
    """Hand the settings on to the load, and count the files that it will take."""
    path = home.spool / "inbox.json"
    if not path.exists() or path.read_text(encoding="utf-8") != settings.model_dump_json():
        with atomic_path(path) as scratch:
            scratch.write_text(settings.model_dump_json(), encoding="utf-8")
    return len(Inbox(home).new)


class Inbox:
    """A file that was refused or mostly bad is tried again, and reported, on every run."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._ledger = home.state / "inbox.json"
        settings = home.spool / "inbox.json"
        self.options = ImportOptions(**_read(settings))
        self._done = _read(self._ledger)
        self._versions = {
            path: stamp(path)
            for path in sorted(home.inbox.rglob("*"))
            if path.is_file() and not is_hidden(path.relative_to(home.inbox))
            if path.suffix.lower() not in _UNFINISHED
        }
        self.new = [path for path in self._versions if not self._is_done(path)]
        self.unsorted: list[str] = []
        self.failures: dict[str, str] = {}

    def _is_done(self, path: Path) -> bool:
        """A copied home has new file times, so the contents have the last word."""
        version, digest = self._done.get(self._home.relative(path), (None, None))
        return bool(version) and (version == self._versions[path] or digest == checksum(path))

    def waiting(self) -> dict[Kind, list[Path]]:
        """The new files by kind: that of their folder, or else that of their columns."""
        found: dict[Kind, list[Path]] = defaultdict(list)
        for path in self.new:
            folder = path.relative_to(self._home.inbox).parts[0]
            try:
                found[folder if folder in KINDS else self._kind(path)].append(path)
            except UserError as error:
                self.unsorted.append(str(error))
                self.failures[self._home.relative(path)] = str(error)
        return found

    def _kind(self, path: Path) -> Kind:
        from tasks.files.reader import kind_of

        return kind_of(local_file(path, self._home.relative(path)), self.options.encoding)

    def settle(self, batches: Mapping[Path, Sequence["Batch"]]) -> None:
        """Record the files that went in whole, as they were before they were read."""
        for path, parts in batches.items():
            name = self._home.relative(path)
            if trouble := [batch.trouble for batch in parts if batch.trouble]:
                self.failures[name] = trouble[0]
            elif path.exists() and stamp(path) == self._versions[path]:
                self._done[name] = [self._versions[path], checksum(path)]
        if batches:
            with atomic_path(self._ledger) as ledger:
                ledger.write_text(json.dumps(self._done), encoding="utf-8")


def _read(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.exists() else {}
