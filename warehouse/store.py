"""One writer at a time on a private database, and the snapshot that everyone else reads."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from warehouse import schema
from warehouse.errors import WarehouseError
from warehouse.files import PARTIAL_SUFFIX, atomic_path
from warehouse.home import Home
from warehouse.lock import hold

LOCK_TIMEOUT_SECONDS = 900.0
MEMORY_LIMIT = "3GB"  # larger queries spill to disk

_inside = threading.local()


def connect(path: Path, *, read_only: bool) -> DuckDBPyConnection:
    db = duckdb.connect(
        path,
        read_only=read_only,
        config={"autoinstall_known_extensions": False, "storage_compatibility_version": "v1.4.0"},
    )
    db.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
    return db


class Warehouse:
    """A home's database. Connections hold the lock, so compute outside them."""

    def __init__(self, home: Home, lock_timeout: float = LOCK_TIMEOUT_SECONDS) -> None:
        self.home = home
        self.lock_timeout = lock_timeout
        self._unpublished = home.state / "unpublished"
        self._prepared = False

    @contextmanager
    def read(self) -> Iterator[DuckDBPyConnection]:
        """A connection that sees everything committed, published or not."""
        with self._locked("reading"), self._open(read_only=True) as db:
            yield db

    @contextmanager
    def write(self, purpose: str, *, bookkeeping: bool = False) -> Iterator[DuckDBPyConnection]:
        """One transaction. A `bookkeeping` change is not by itself a reason to publish."""
        with self._locked(purpose), self._transaction(bookkeeping) as db:
            yield db

    def publish(self) -> bool:
        """Replace the snapshot if anything has changed, and say whether it had."""
        with self._locked("publishing"):
            if self.home.snapshot.exists() and not self._unpublished.exists():
                return False
            with self._open(read_only=False) as db:
                db.execute("CHECKPOINT")
            for abandoned in self.home.root.glob(f".{self.home.snapshot.name}.*{PARTIAL_SUFFIX}"):
                abandoned.unlink()
            with atomic_path(self.home.snapshot) as partial:
                shutil.copyfile(self.home.database, partial)
                partial.chmod(0o444)
                # A client that wrote to the old snapshot left a log that would corrupt this one.
                _log_of(self.home.snapshot).unlink(missing_ok=True)
            self._unpublished.unlink(missing_ok=True)
            return True

    def snapshot(self) -> DuckDBPyConnection:
        """Open the snapshot, without the lock unless the home was moved or newstape upgraded."""
        if self.home.snapshot.exists():
            db = connect(self.home.snapshot, read_only=True)
            if schema.is_current(db, self.home):
                return db
            db.close()
        self.publish()
        return connect(self.home.snapshot, read_only=True)

    @contextmanager
    def _locked(self, purpose: str) -> Iterator[None]:
        if getattr(_inside, "home", None) == self.home.root:
            raise RuntimeError("Warehouse connections do not nest: pass the open one along.")
        with hold(self.home.state / "writer.lock", purpose, self.lock_timeout):
            _inside.home = self.home.root
            try:
                if not self._prepared:
                    self._prepare()
                yield
            finally:
                _inside.home = None

    def _prepare(self) -> None:
        if not self.home.database.exists():
            self._create()
        # Read-only first, so that a newer format is refused untouched.
        with self._open(read_only=True) as db:
            current = schema.is_current(db, self.home)
        if not current:
            with self._transaction(bookkeeping=False) as db:
                schema.upgrade(db, self.home)
        self._prepared = True

    def _create(self) -> None:
        if self.home.snapshot.exists():
            raise WarehouseError(
                f"{self.home.database} is missing. Copy {self.home.snapshot} there and make the "
                "copy writable to go on from the last published state."
            )
        with atomic_path(self.home.database) as partial:
            connect(partial, read_only=False).close()

    def _open(self, *, read_only: bool) -> DuckDBPyConnection:
        db = connect(self.home.database, read_only=read_only)
        db.execute(f"SET memory_limit = '{MEMORY_LIMIT}'")
        return db

    @contextmanager
    def _transaction(self, bookkeeping: bool) -> Iterator[DuckDBPyConnection]:
        with self._open(read_only=False) as db:
            before = self._footprint()
            db.begin()
            yield db
            if bookkeeping or self._unpublished.exists():
                db.commit()
                return
            # Marked before the commit, so that a crash errs towards publishing.
            self._unpublished.touch()
            db.commit()
            if self._footprint() == before:
                self._unpublished.unlink()

    def _footprint(self) -> tuple[int, int]:
        """Changes with any commit that wrote, whether to the log or straight to the file."""
        log = _log_of(self.home.database)
        return self.home.database.stat().st_mtime_ns, log.stat().st_size if log.exists() else 0


def _log_of(database: Path) -> Path:
    return database.with_name(f"{database.name}.wal")
