"""The pool's bookkeeping, with threads for workers. test_workers.py has Prefect's."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from models.errors import UserError
from tasks.embedding.embed import embed
from tasks.pool import Pool
from tasks.pool.exchange import Folder, open_exchange, run_job
from tasks.pool.remote import RemotePool, Status


class Threads:
    """`fate(number)` may give the status that the run of that number is stuck in."""

    def __init__(self, online=2, fate=lambda number: None):
        self.online, self.fate = online, fate
        self.runs, self.cancelled = [], []
        self.threads = ThreadPoolExecutor(2)

    def workers(self):
        return self.online, "" if self.online else "Nobody is here."

    def start(self, url, label):
        self.runs.append(self.fate(len(self.runs)) or self.threads.submit(run_job, url))
        return str(len(self.runs) - 1)

    def status(self, run):
        state = self.runs[int(run)]
        if isinstance(state, Status):
            return state
        return Status("failed", str(state.exception())) if state.exception() else Status("done")

    def cancel(self, run):
        self.cancelled.append(int(run))


@pytest.fixture
def encode_on(warehouse, settings, add_news, tmp_path, monkeypatch):
    """Encodes twelve texts in shards of two."""
    monkeypatch.setattr("tasks.pool.remote.POLL_SECONDS", 0.01)
    add_news(*(f"oil {number}" for number in range(12)))

    def encode(dispatcher, timeout=60, least=0):
        pool = RemotePool(dispatcher, str(tmp_path / "exchange"), timeout)
        sharded = settings.model_copy(update={"shard_texts": 2, "pool_min_texts": least})
        return embed(warehouse, sharded, None, pool=pool)

    return encode


def stored(wh):
    with wh.read() as db:
        return db.execute("SELECT count(*), count(DISTINCT text_id) FROM embeddings").fetchall()[0]


@pytest.mark.parametrize(
    "fate", [Status("failed", "CUDA error"), Status("running"), Status("queued")]
)
def test_a_failed_silent_or_stuck_job_is_retried(encode_on, warehouse, tmp_path, monkeypatch, fate):
    monkeypatch.setattr("tasks.pool.remote.SILENCE_SECONDS", 0.05)
    workers = Threads(fate=lambda number: fate if number == 1 else None)
    outcome = encode_on(workers, timeout=0.5 if fate.stage == "queued" else 60)
    assert outcome.notes == ["Encoded on the gpu pool: 6 shards, 2 workers online."]
    assert (len(workers.runs), workers.cancelled) == (7, [1])
    assert stored(warehouse) == (12, 12)
    assert not list((tmp_path / "exchange" / "newstape-jobs").iterdir())


def test_a_job_that_keeps_failing_fails_the_run_and_keeps_what_was_done(encode_on, warehouse):
    fates = {0: None, 1: Status("queued")}
    workers = Threads(1, lambda number: fates.get(number, Status("failed", "CUDA error")))
    with pytest.raises(UserError, match=r"Job 3 .* 3 times.*CUDA error"):
        encode_on(workers)
    assert 1 in workers.cancelled
    assert stored(warehouse) == (2, 2)


def test_work_comes_home_when_the_workers_leave(encode_on, warehouse):
    def leave(number):
        if number >= 2:
            workers.online = 0
            return Status("queued")

    workers = Threads(fate=leave)
    assert encode_on(workers).notes[0].endswith("What was left ran in place. Nobody is here.")
    assert workers.cancelled == [2, 3]
    assert stored(warehouse) == (12, 12)


@pytest.mark.parametrize(("online", "least", "why"), [(0, 0, "Nobody is here"), (2, 13, "too few")])
def test_encoding_in_place_says_why(encode_on, warehouse, online, least, why):
    workers = Threads(online)
    (note,) = encode_on(workers, least=least).notes
    assert note.startswith("Encoded in place") and why in note
    assert (workers.runs, stored(warehouse)) == ([], (12, 12))


def test_a_long_job_shows_that_it_lives(tmp_path, monkeypatch):
    monkeypatch.setattr("tasks.pool.exchange.BEAT_SECONDS", 0.01)

    def slow(arrays):
        while not (tmp_path / "beat").exists():
            threading.Event().wait(0.01)
        return arrays

    monkeypatch.setattr("tasks.pool.exchange.find_function", lambda name: slow)
    job = Folder(str(tmp_path))
    job.write("job.json", b'{"function": "", "options": {}, "folders": {}}')
    job.write_arrays("input.npz", {"days": np.array(["2024-03-04"], "datetime64[D]")})
    run_job(job.url)
    assert str(job.read_arrays("output.npz")["days"][0]) == "2024-03-04"


def test_only_its_own_abandoned_folders_are_cleared(tmp_path):
    old, users = tmp_path / "newstape-jobs" / "20200101-abc", tmp_path / "20200101-abc"
    for folder in (old, users):
        folder.mkdir(parents=True)
    with open_exchange(str(tmp_path)) as first, open_exchange(str(tmp_path)):
        assert first.children() == ["opened"]
    assert (old.exists(), users.exists()) == (False, True)


@pytest.mark.parametrize("name", ["os:getcwd", "models.encoder.job:Path", "models.errors:nothing"])
def test_only_functions_of_models_are_jobs(name):
    with pytest.raises(ValueError, match="not a function of the models package"):
        Pool().run(name, {})
