"""The format version, numbered migrations, and the views and macros built on them."""

import hashlib
from functools import cache
from pathlib import Path

from duckdb import DuckDBPyConnection

from warehouse.errors import WarehouseError
from warehouse.home import Home
from warehouse.queries import scalar
from warehouse.vectors import bind_views

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
VIEWS = sorted((Path(__file__).parent / "views").glob("*.sql"))


def _number(migration: Path) -> int:
    return int(migration.name.partition("_")[0])


FORMAT_VERSION = _number(MIGRATIONS[-1])


def read_meta(db: DuckDBPyConnection) -> dict[str, str]:
    """What the warehouse records about itself; empty for a new database."""
    if not scalar(db, "SELECT count(*) FROM duckdb_schemas() WHERE schema_name = 'internal'"):
        return {}
    return dict(db.execute("SELECT key, value FROM internal.meta").fetchall())


def write_meta(db: DuckDBPyConnection, **values: object) -> None:
    for key, value in values.items():
        db.execute("INSERT OR REPLACE INTO internal.meta VALUES (?, ?)", [key, str(value)])


def is_current(db: DuckDBPyConnection, home: Home) -> bool:
    """Whether `db` needs no upgrade. A format newer than this release's is refused."""
    meta = read_meta(db)
    stored = int(meta.get("format", 0))
    if stored > FORMAT_VERSION:
        raise WarehouseError(
            f"{home.root} is in format {stored}, and this newstape reads up to format "
            f"{FORMAT_VERSION}. Nothing was changed. Upgrade newstape to open it."
        )
    return (
        stored == FORMAT_VERSION
        and meta.get("views") == _views_digest()
        and meta.get("home") == str(home.root)
    )


def upgrade(db: DuckDBPyConnection, home: Home) -> None:
    """Apply pending migrations and rebuild the views, which hold the home's absolute path."""
    stored = int(read_meta(db).get("format", 0))
    for migration in MIGRATIONS:
        if _number(migration) > stored:
            db.execute(migration.read_text(encoding="utf-8"))
    bind_views(db, home)
    for view in VIEWS:
        db.execute(view.read_text(encoding="utf-8"))
    write_meta(db, format=FORMAT_VERSION, views=_views_digest(), home=home.root)


@cache
def _views_digest() -> str:
    return hashlib.sha256(b"".join(view.read_bytes() for view in VIEWS)).hexdigest()
