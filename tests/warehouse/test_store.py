import shutil
import subprocess
import sys

import duckdb
import pytest

from warehouse import schema
from warehouse.errors import WarehouseError
from warehouse.files import checksum
from warehouse.home import Home
from warehouse.queries import scalar
from warehouse.store import Warehouse

BAR = "INSERT INTO prices VALUES ('A', '2024-06-03', 1, 1, 1, 1, 1, 1, 'test', NULL)"


def add_bar(wh, **options):
    with wh.write("test", **options) as db:
        db.execute(BAR)


def published_bars(wh):
    with wh.snapshot() as db:
        return scalar(db, "SELECT count(*) FROM prices")


def python(code):
    return subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def test_a_write_shows_only_once_published(warehouse):
    warehouse.publish()
    add_bar(warehouse)
    assert published_bars(warehouse) == 0
    assert warehouse.publish()
    assert published_bars(warehouse) == 1
    assert warehouse.home.snapshot.stat().st_mode & 0o777 == 0o444


def test_unchanged_data_is_not_published_again(warehouse):
    warehouse.publish()
    with warehouse.write("nothing") as db:
        db.execute("CREATE TEMP TABLE scratch AS SELECT 1; DELETE FROM prices")
    assert not warehouse.publish()
    add_bar(warehouse, bookkeeping=True)
    assert not warehouse.publish()


def test_a_write_too_large_for_the_log_is_noticed(warehouse):
    warehouse.publish()
    with warehouse.write("bulk") as db:
        db.execute(
            "INSERT INTO prices SELECT md5(i::TEXT), '2024-06-03', i, i, i, i, i, i, NULL, NULL "
            "FROM range(400000) t(i)"
        )
    assert warehouse.publish()


def test_a_failed_write_leaves_nothing(warehouse):
    with pytest.raises(ZeroDivisionError), warehouse.write("test") as db:
        db.execute(BAR)
        raise ZeroDivisionError
    with warehouse.read() as db:
        assert scalar(db, "SELECT count(*) FROM prices") == 0


def test_an_open_client_neither_blocks_nor_sees_a_publish(warehouse):
    warehouse.publish()
    analyst = python(
        f"import duckdb; db = duckdb.connect({str(warehouse.home.snapshot)!r}, read_only=True);"
        "print(flush=True); input(); print(db.execute('FROM prices').fetchall())"
    )
    analyst.stdout.readline()
    add_bar(warehouse)
    warehouse.publish()
    assert published_bars(warehouse) == 1
    assert analyst.communicate("\n")[0].strip() == "[]"


def test_a_wait_names_the_holder_and_ends_with_its_death(warehouse):
    holder = python(
        "from warehouse.store import *\n"
        f"with Warehouse(Home({str(warehouse.home.root)!r})).write('a long import') as db:\n"
        f"    db.execute({BAR!r}); print(flush=True); input()"
    )
    holder.stdout.readline()
    impatient = Warehouse(warehouse.home, lock_timeout=0.1)
    with pytest.raises(WarehouseError, match=rf"process {holder.pid} \(a long import\)"):
        add_bar(impatient)
    holder.kill()
    holder.communicate()
    add_bar(impatient)
    impatient.publish()
    assert published_bars(impatient) == 1


def test_a_newer_format_is_refused_untouched(warehouse):
    with warehouse.write("a later release") as db:
        schema.write_meta(db, format=schema.FORMAT_VERSION + 1)
    warehouse.publish()
    files = (warehouse.home.database, warehouse.home.snapshot)
    before = list(map(checksum, files))
    for use in (add_bar, published_bars, Warehouse.publish):
        with pytest.raises(WarehouseError, match="Upgrade newstape"):
            use(Warehouse(warehouse.home))
    assert list(map(checksum, files)) == before


def test_a_migration_keeps_the_data_or_changes_nothing(warehouse, tmp_path, monkeypatch):
    add_bar(warehouse)
    following = tmp_path / f"{schema.FORMAT_VERSION + 1:03}_next.sql"
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, following])
    monkeypatch.setattr(schema, "FORMAT_VERSION", schema.FORMAT_VERSION + 1)
    following.write_text("DELETE FROM prices; SELECT error('broken')")
    with pytest.raises(duckdb.Error, match="broken"):
        Warehouse(warehouse.home).publish()
    following.write_text("ALTER TABLE prices ADD COLUMN added INTEGER DEFAULT 7")
    with Warehouse(warehouse.home).snapshot() as db:
        assert db.execute("SELECT ticker, added FROM prices").fetchall() == [("A", 7)]


def test_a_copied_home_stands_alone(warehouse, tmp_path):
    add_bar(warehouse)
    warehouse.publish()
    shutil.move(warehouse.home.root, tmp_path / "it's moved")
    moved = Warehouse(Home(tmp_path / "it's moved"))
    with moved.snapshot() as db:
        assert schema.read_meta(db)["home"] == str(moved.home.root)
    assert published_bars(moved) == 1


def test_a_lost_database_never_blanks_the_snapshot(warehouse):
    add_bar(warehouse)
    warehouse.publish()
    warehouse.home.database.unlink()
    with pytest.raises(WarehouseError, match="is missing"):
        add_bar(Warehouse(warehouse.home))
    assert published_bars(warehouse) == 1


def test_every_public_column_has_a_comment(warehouse):
    with warehouse.snapshot() as db:
        bare = db.execute(
            "SELECT table_name, column_name FROM duckdb_columns() "
            "WHERE NOT internal AND schema_name = 'main' AND comment IS NULL"
        )
        assert bare.fetchall() == []
