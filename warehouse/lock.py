"""An operating-system lock that names its holder and dies with it."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from warehouse.errors import WarehouseError

logger = logging.getLogger(__name__)

QUIET_WAIT_SECONDS = 2.0


@contextmanager
def hold(path: Path, purpose: str, timeout: float) -> Iterator[None]:
    """Hold the lock at `path`, waiting at most `timeout` seconds for it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    holder = path.with_suffix(".holder")
    if not _acquire(lock, min(timeout, QUIET_WAIT_SECONDS)):
        logger.warning("Waiting for %s.", _read(holder))
        if not _acquire(lock, max(timeout - QUIET_WAIT_SECONDS, 0)):
            raise WarehouseError(
                f"Gave up after {timeout:g} s of waiting for {_read(holder)}. "
                "Let it finish or stop it, then try again."
            )
    try:
        holder.write_text(f"process {os.getpid()} ({purpose})", encoding="utf-8")
        yield
    finally:
        lock.release()


def is_held(path: Path) -> bool:
    lock = FileLock(path)
    if not _acquire(lock, 0):
        return True
    lock.release()
    return False


def _acquire(lock: FileLock, timeout: float) -> bool:
    try:
        lock.acquire(timeout=timeout)
    except Timeout:
        return False
    return True


def _read(holder: Path) -> str:
    return holder.read_text(encoding="utf-8") if holder.exists() else "another process"
