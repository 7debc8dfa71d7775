"""The files through which a run and its workers talk, in a shared folder or at an s3:// URL."""

import io
import json
import logging
import tempfile
import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from fsspec.core import url_to_fs

from models.errors import UserError
from tasks.pool.pool import Arrays, find_function

logger = logging.getLogger(__name__)

BEAT_SECONDS = 5
# A run removes its own files. Those of a killed run go when they are this old.
ABANDONED_AFTER = timedelta(days=14)


class Folder:
    """A folder on any file system that fsspec knows."""

    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/")
        self._fs, self._path = url_to_fs(self.url, use_listings_cache=False)

    def __truediv__(self, name: str) -> "Folder":
        return Folder(f"{self.url}/{name}")

    def write(self, name: str, content: bytes) -> None:
        self._fs.pipe_file(self._prepared(name), content)

    def read(self, name: str) -> bytes:
        return bytes(self._fs.cat_file(f"{self._path}/{name}"))

    def write_arrays(self, name: str, arrays: Arrays) -> None:
        content = io.BytesIO()
        np.savez(content, allow_pickle=False, **arrays)
        self.write(name, content.getvalue())

    def read_arrays(self, name: str) -> Arrays:
        with np.load(io.BytesIO(self.read(name)), allow_pickle=False) as stored:
            return dict(stored)

    def upload(self, source: Path) -> list[str]:
        """Copies a local folder here, but for hidden files, and lists what was copied."""
        files = (file.relative_to(source) for file in source.rglob("*") if file.is_file())
        names = [f.as_posix() for f in files if not any(p.startswith(".") for p in f.parts)]
        for name in names:
            self._fs.put_file(str(source / name), self._prepared(name))
        return names

    def download(self, names: list[str], target: Path) -> None:
        for name in names:
            if not (target / name).resolve().is_relative_to(target.resolve()):
                raise ValueError(f"{name} is outside the job's folder.")
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            self._fs.get_file(f"{self._path}/{name}", str(target / name))

    def children(self) -> list[str]:
        return [PurePosixPath(path).name for path in self._fs.ls(self._path, detail=False)]

    def remove(self) -> None:
        # A cancelled job may still be writing. What it leaves is removed as abandoned.
        with suppress(OSError):
            self._fs.rm(self._path, recursive=True)

    def _prepared(self, name: str) -> str:
        path = f"{self._path}/{name}"
        if "file" in self._fs.protocol:  # On S3 this would make a bucket out of a typing error.
            self._fs.makedirs(str(PurePosixPath(path).parent), exist_ok=True)
        return path


@contextmanager
def open_exchange(url: str) -> Iterator[Folder]:
    """A new folder for one set of jobs, removed when they end."""
    now = datetime.now(UTC)
    try:
        root = Folder(url) / "newstape-jobs"
        folder = root / f"{now:%Y%m%d}-{uuid.uuid4().hex[:12]}"
        folder.write("opened", b"")
        siblings = root.children()
    except Exception as error:  # botocore's errors are not OSErrors.
        raise UserError(
            f"Cannot write to the gpu pool's exchange, {url}: {error}. Check `exchange` under "
            "[encoder] in newstape.toml and, for S3, the AWS_* environment variables."
        ) from error
    for name in siblings:
        if name[:8].isdecimal() and name[:8] < f"{now - ABANDONED_AFTER:%Y%m%d}":
            (root / name).remove()
    try:
        yield folder
    finally:
        folder.remove()


def describe_job(
    function: str, options: Mapping[str, Any], folders: Mapping[str, Path], exchange: Folder
) -> bytes:
    """The job.json of every job in a set. The folders are copied once for them all."""
    shared = {}
    for keyword, source in folders.items():
        copy = exchange / keyword
        shared[keyword] = {"url": copy.url, "files": copy.upload(source)}
    return json.dumps({"function": function, "options": dict(options), "folders": shared}).encode()


def run_job(url: str) -> None:
    """The worker's side: reads job.json and input.npz, and writes output.npz."""
    job = Folder(url)
    try:
        description = json.loads(job.read("job.json"))
    except FileNotFoundError:
        raise UserError(
            f"This worker finds no job at {url}. Set `exchange` under [encoder] to a folder or "
            "s3:// URL that every worker reaches by the same name."
        ) from None
    with _beating(job), tempfile.TemporaryDirectory() as scratch:
        options = description["options"]
        for index, (keyword, shared) in enumerate(description["folders"].items()):
            options[keyword] = Path(scratch, str(index))
            Folder(shared["url"]).download(shared["files"], options[keyword])
        result = find_function(description["function"])(job.read_arrays("input.npz"), **options)
        job.write_arrays("output.npz", result)


@contextmanager
def _beating(job: Folder) -> Iterator[None]:
    """Shows that the job lives. Prefect would leave a killed one Running for ever."""
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(BEAT_SECONDS):
            try:
                job.write("beat", uuid.uuid4().bytes)
            except Exception as error:
                logger.warning("Cannot write to %s: %s", job.url, error)

    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    try:
        yield
    finally:
        finished.set()
        heart.join()
