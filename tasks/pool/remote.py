"""Runs jobs on workers: a few in flight at a time, each watched, retried and checked."""

import logging
import time
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from models.errors import UserError
from tasks.pool.exchange import Folder, describe_job, open_exchange
from tasks.pool.pool import Arrays, Pool

logger = logging.getLogger(__name__)

ATTEMPTS = 3
# One job waits behind each that runs, so that no worker idles while a result is stored.
JOBS_PER_WORKER = 2
POLL_SECONDS = 0.5
SILENCE_SECONDS = 180


class Status(NamedTuple):
    stage: Literal["queued", "running", "done", "failed"]
    message: str = ""


class Dispatcher(Protocol):
    """What starts `run_job` on a worker."""

    def workers(self) -> tuple[int, str]:
        """How many are online and, if none, why."""
        ...

    def start(self, url: str, label: str) -> str: ...

    def status(self, run: str) -> Status: ...

    def cancel(self, run: str) -> None: ...


@dataclass
class _Attempt:
    arrays: Arrays
    job: int
    number: int
    folder: Folder
    run: str
    beat: bytes = b""
    started: float = field(default_factory=time.monotonic)
    heard: float = field(default_factory=time.monotonic)


class RemotePool(Pool):
    """Jobs go to the workers that are online, and run in place when there are none."""

    def __init__(self, dispatcher: Dispatcher, exchange: str, timeout_seconds: float) -> None:
        super().__init__()
        self._dispatcher = dispatcher
        self._exchange = exchange
        self._timeout = timeout_seconds

    def workers(self) -> int:
        online, self.why_in_place = self._dispatcher.workers()
        return online

    def map(
        self,
        function: str,
        inputs: Iterable[Arrays],
        options: Mapping[str, Any],
        folders: Mapping[str, Path] | None = None,
    ) -> Iterator[Arrays]:
        waiting = iter(inputs)
        if self.workers():
            with open_exchange(self._exchange) as exchange:
                description = describe_job(function, options, folders or {}, exchange)
                stranded = yield from self._dispatch(function, description, exchange, waiting)
            stranded += islice(waiting, 1)
            if stranded:
                logger.warning("%s The rest of the work runs in place.", self.why_in_place)
            else:
                self.why_in_place = ""
            waiting = chain(stranded, waiting)
        yield from super().map(function, waiting, options, folders)

    def _dispatch(
        self, function: str, description: bytes, exchange: Folder, waiting: Iterator[Arrays]
    ) -> Generator[Arrays, None, list[Arrays]]:
        """Yields results. If every worker leaves, returns the inputs that were in flight."""
        name = function.partition(":")[2]
        flying: dict[int, _Attempt] = {}
        jobs = count(1)

        def start(arrays: Arrays, job: int, number: int) -> None:
            folder = exchange / f"job-{job}-{number}"
            folder.write_arrays("input.npz", arrays)
            folder.write("job.json", description)
            run = self._dispatcher.start(folder.url, f"{name} {job}, attempt {number}")
            flying[job] = _Attempt(arrays, job, number, folder, run)

        try:
            while True:
                online = self.workers()
                while len(flying) < online * JOBS_PER_WORKER:
                    if (arrays := next(waiting, None)) is None:
                        break
                    start(arrays, next(jobs), 1)
                if online and not flying:
                    return []
                statuses = [(attempt, self._status(attempt)) for attempt in flying.values()]
                if not online and all(status.stage == "queued" for _, status in statuses):
                    return [attempt.arrays for attempt in flying.values()]
                # Finished work is handed over before a failure can end the run.
                for attempt in (attempt for attempt, status in statuses if status.stage == "done"):
                    del flying[attempt.job]
                    yield attempt.folder.read_arrays("output.npz")
                    attempt.folder.remove()
                for attempt, status in statuses:
                    if status.stage == "failed":
                        self._give_up_or_warn(name, attempt, status.message)
                        start(attempt.arrays, attempt.job, attempt.number + 1)
                time.sleep(POLL_SECONDS)
        finally:
            for attempt in flying.values():
                self._dispatcher.cancel(attempt.run)

    def _status(self, attempt: _Attempt) -> Status:
        status = self._dispatcher.status(attempt.run)
        now = time.monotonic()
        if status.stage in ("done", "failed"):
            return status
        beat = attempt.beat
        with suppress(FileNotFoundError):
            beat = attempt.folder.read("beat")
        if status.stage == "queued" or beat != attempt.beat:
            attempt.beat, attempt.heard = beat, now
        if now - attempt.heard > SILENCE_SECONDS:
            return Status("failed", f"Its worker was silent for {SILENCE_SECONDS} s.")
        if now - attempt.started > self._timeout:
            return Status("failed", "It outlasted `job_timeout_minutes`.")
        return status

    def _give_up_or_warn(self, name: str, attempt: _Attempt, message: str) -> None:
        failure = f"Job {attempt.job} ({name}) failed on the gpu pool"
        if attempt.number == ATTEMPTS:
            raise UserError(
                f"{failure} {ATTEMPTS} times. The last, Prefect run {attempt.run}: {message}"
            )
        logger.warning("%s, and is tried again: %s", failure, message)
        self._dispatcher.cancel(attempt.run)
