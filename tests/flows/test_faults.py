"""However a run is cut short, the snapshot stays whole and the next run ends with the same data."""

import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

KILLS = int(os.environ.get("NEWSTAPE_TEST_KILLS", 2))


def start(rehearsal):
    return subprocess.Popen(
        [Path(sys.executable).with_name("newstape"), "run"],
        env=os.environ | rehearsal.env,
        stdout=subprocess.DEVNULL,
    )


@pytest.fixture(scope="module")
def before(first_day, tmp_path_factory):
    """A day's files wait in the inbox, and the forecasters are due."""
    before = first_day.copy(tmp_path_factory.mktemp("before") / "home")
    settings = before.home / "newstape.toml"
    settings.write_text(
        settings.read_text().replace("[forecast]\n", "[forecast]\nrefit_days = 1\n")
    )
    before.advance(before.market.days[-5])
    return before


@pytest.fixture(scope="module")
def undisturbed(before, tmp_path_factory):
    """The data after a run that nothing troubles, and how long it takes."""
    after = before.copy(tmp_path_factory.mktemp("after") / "home")
    started = time.monotonic()
    assert start(after).wait() == 0
    assert after.data() != before.data()
    return after.data(), time.monotonic() - started


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_kill_at_any_point(before, undisturbed, newstape, tmp_path, seed):
    expected, seconds = undisturbed
    home = before.copy(tmp_path / "killed")
    run = start(home)
    time.sleep(seconds * (seed + random.Random(seed).random()) / KILLS)
    run.kill()
    run.wait()
    assert home.data() in (before.data(), expected)
    newstape("run", env=home.env)
    assert home.data() == expected
    assert home.rows("FROM runs WHERE state = 'running'") == []
    shutil.rmtree(home.home)


def test_two_runs_at_once(before, undisturbed, tmp_path):
    home = before.copy(tmp_path / "twice")
    assert [run.wait() for run in [start(home), start(home)]] == [0, 0]
    assert home.data() == undisturbed[0]


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a small file system cannot be mounted")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("room", [3_000_000] if KILLS < 10 else [0, 30_000, 1e6, 3e6, 8e6])
def test_a_full_disk(before, undisturbed, newstape, small_disk, room):
    home = before.copy(small_disk / "home")
    ballast = small_disk / "ballast"
    ballast.write_bytes(bytes(shutil.disk_usage(small_disk).free - int(room)))
    result = newstape("run", env=home.env, check=False)
    assert result.returncode == 1
    assert "The disk is full" in result.stderr
    assert home.data() == before.data()
    ballast.unlink()
    newstape("run", env=home.env)
    assert home.data() == undisturbed[0]


def test_damaged_files_are_named_and_rebuilt(rehearsal, newstape):
    model = next((rehearsal.home / "models").glob("gap-*"))
    vectors = next((rehearsal.home / "vectors/embeddings").rglob("*.parquet"))
    next(model.iterdir()).write_bytes(b"")
    vectors.write_bytes(vectors.read_bytes()[:1000])
    day = rehearsal.market.days[-5]
    rehearsal.advance(day)
    output = newstape("run", env=rehearsal.env).stdout
    assert model.name in output
    assert vectors.name in output
    assert rehearsal.rows(f"SELECT count(value) FROM forecasts WHERE day = '{day}'") == [(63,)]
    assert rehearsal.rows("FROM texts ANTI JOIN embeddings USING (text_id)") == []
