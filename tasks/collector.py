"""Importing a large library without the garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """A library's objects all stay, and the collector would spend a second finding that out."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
