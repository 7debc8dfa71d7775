"""Keeping within a service's rate limit, and retrying what is worth retrying."""

import threading
import time
from collections.abc import Callable, Mapping
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from tasks.sources.settings import SourceSettings
from tasks.sources.source import SourceError, TransientError

T = TypeVar("T")

MAX_REPLY_BYTES = 32 * 1024**2
TOO_LARGE = f"the reply is larger than the limit of {MAX_REPLY_BYTES >> 20} MB"
# A longer wait than this is left to the next run.
_LONGEST_WAIT_SECONDS = 90


class Pace:
    """Spaces the requests of all threads evenly. When one is told to wait, all wait."""

    def __init__(self, settings: SourceSettings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._last = -float("inf")
        self._paused_until = 0.0

    def call(self, request: Callable[[], T]) -> T:
        def paced() -> T:
            self._take_turn()
            return request()

        retrying = Retrying(
            retry=retry_if_exception(_is_worth_retrying),
            stop=stop_after_attempt(self._settings.attempts),
            wait=self._back_off,
            reraise=True,
        )
        return retrying(paced)

    def _take_turn(self) -> None:
        with self._lock:
            turn = self._last + 60 / self._settings.requests_per_minute
            while (wait := max(turn, self._paused_until) - time.monotonic()) > 0:
                time.sleep(wait)
            self._last = time.monotonic()

    def _back_off(self, attempt: RetryCallState) -> float:
        wait: float = self._settings.backoff_seconds * 2 ** (attempt.attempt_number - 1)
        error = attempt.outcome.exception() if attempt.outcome else None
        last = attempt.attempt_number >= self._settings.attempts
        if isinstance(error, TransientError) and error.wait is not None and not last:
            wait = max(wait, error.wait)
            self._paused_until = max(self._paused_until, time.monotonic() + wait)
        return wait


def _is_worth_retrying(error: BaseException) -> bool:
    return isinstance(error, TransientError) and (error.wait or 0) <= _LONGEST_WAIT_SECONDS


def status_error(status: int, headers: Mapping[str, str]) -> SourceError:
    """The error that an HTTP status means at any service."""
    if status == 429:
        reset, after = headers.get("x-ratelimit-reset", ""), headers.get("retry-after", "")
        wait = int(reset) - time.time() if reset.isdigit() else int(after) if after.isdigit() else 0
        return TransientError("throttled (HTTP 429)", max(wait, 0))
    if status >= 500 or status == 408:
        return TransientError(f"the service is failing (HTTP {status})")
    return SourceError(f"the service answered HTTP {status}")
