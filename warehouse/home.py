"""Where things are in a home folder."""

import os
from pathlib import Path

from warehouse.errors import WarehouseError

HOME_VARIABLE = "NEWSTAPE_HOME"


class Home:
    """The folder of one warehouse. Paths are stored relative to it, so that it can be moved."""

    def __init__(self, root: Path | str) -> None:
        self.root = Path(root).expanduser().resolve()
        self.settings = self.root / "newstape.toml"
        self.snapshot = self.root / "warehouse.duckdb"
        self.inbox = self.root / "inbox"
        self.vectors = self.root / "vectors"
        self.models = self.root / "models"
        self.reports = self.root / "reports"
        self.prefect = self.root / "prefect"
        self.cache = self.root / "cache"
        self.state = self.root / "state"
        self.spool = self.state / "spool"
        self.database = self.state / "warehouse.duckdb"

    @classmethod
    def from_environment(cls) -> "Home":
        return cls(os.environ.get(HOME_VARIABLE) or "~/.newstape")

    def require(self) -> None:
        if not self.settings.exists():
            raise WarehouseError(
                f"There is no newstape home at {self.root}. Make one with `newstape init`, or "
                f"name another with --home or {HOME_VARIABLE}."
            )

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()
