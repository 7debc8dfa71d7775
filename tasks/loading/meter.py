"""How far an import has got, judged by the bytes read of the files as they are stored."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO

from tasks.files.members import Member


class Meter:
    """Reports whole per cents to `advance`. Each of the `files` counts the same."""

    def __init__(self, files: int, advance: Callable[[int], object]) -> None:
        self._files = files
        self._advance = advance
        self._begun = 0
        self._reported = 0
        self._open: tuple[IO[bytes], int] | None = None

    def watch(self, member: Member) -> Member:
        @contextmanager
        def opener() -> Iterator[IO[bytes]]:
            with member.opener() as file:
                self._open = (file, file.seek(0, io.SEEK_END))
                file.seek(0)
                yield file

        self._begun += 1
        return replace(member, opener=opener)

    def tick(self) -> None:
        if self._open and not self._open[0].closed:
            file, size = self._open
            done = int(100 * (self._begun - 1 + file.tell() / max(size, 1)) / self._files)
            self._advance(max(done - self._reported, 0))
            self._reported = max(done, self._reported)
