"""From the paths that a user names to the files in them: folders, archives and hf:// addresses."""

import gzip
import io
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from models.errors import UserError
from tasks.files import options

FORMATS = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".tab": "delimited",
    ".txt": "delimited",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
}
FORMAT_NAMES = "CSV, TSV, Parquet, JSON, JSON Lines or xlsx, plain, gzipped or zipped"
DAMAGED = (OSError, EOFError, zlib.error, zipfile.BadZipFile)
_HEAD_BYTES = 200_000

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True)
class Member:
    """One file, wherever it lies. `origin` is how messages and the quarantine name it."""

    origin: str
    opener: Opener
    name: str | None = None  # the file's name, where the origin does not end in it

    @property
    def _path(self) -> PurePosixPath:
        path = PurePosixPath(self.name or self.origin)
        return path.with_suffix("") if self._gzipped else path

    @property
    def _gzipped(self) -> bool:
        return self.origin.lower().endswith(".gz")

    @property
    def stem(self) -> str:
        return self._path.stem

    @property
    def format(self) -> str | None:
        return FORMATS.get(self._path.suffix.lower())

    @contextmanager
    def stream(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes, from start to end."""
        with self.opener() as file:
            yield io.BufferedReader(_Gunzipped(file), 1 << 20) if self._gzipped else file

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes, for formats that keep their index at the end."""
        with self.stream() as file:
            if file.seekable() and not isinstance(file, zipfile.ZipExtFile):
                yield file
                return
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(file, copy)
                copy.seek(0)
                yield copy

    def encoding(self) -> str:
        import chardet

        with self.stream() as file:
            found = chardet.detect(file.read(_HEAD_BYTES), exclude_encodings=["utf-7"])
        return (found["encoding"] or "utf-8").lower().replace("ascii", "utf-8")

    @contextmanager
    def text(self, encoding: str) -> Iterator[IO[str]]:
        with self.stream() as file:
            yield io.TextIOWrapper(file, encoding, newline="")


class _Gunzipped(io.RawIOBase):
    """A gzip stream that stops at the size limits, since gzip declares no usable size."""

    def __init__(self, packed: IO[bytes]) -> None:
        self._packed = packed
        self._file = gzip.GzipFile(fileobj=packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._file.readinto(buffer)
        check_unpacked(self._file.tell(), self._packed.tell())
        return count


def check_unpacked(size: int, packed: int) -> None:
    too_dense = size > max(options.PACKING_RATIO_FROM_BYTES, options.MAX_PACKING_RATIO * packed)
    if too_dense or size > options.MAX_UNPACKED_BYTES:
        raise UserError(
            f"it unpacks to more than the limit ({options.MAX_UNPACKED_BYTES >> 30} GB, or "
            f"{options.MAX_PACKING_RATIO} times its packed size). If it is sound, unpack it "
            "yourself and import the result."
        )


def local_file(path: Path, origin: str = "", name: str | None = None) -> Member:
    return Member(origin or str(path), lambda: path.open("rb"), name)


def is_hidden(path: PurePosixPath | Path) -> bool:
    """Editors' lock files, macOS's resource forks, Spark's markers and the like."""
    return any(part.startswith((".", "~$", "__MACOSX", "_SUCCESS")) for part in path.parts)


def find_files(path: str | Path) -> list[Member]:
    """The file at `path`, or those under it in name order. Archives are not yet opened."""
    if str(path).startswith("hf:/"):
        return [_on_hugging_face(str(path).removeprefix("hf:").lstrip("/"))]
    path = Path(path)
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        return [local_file(file) for file in files if not is_hidden(file.relative_to(path))]
    if not path.is_file():
        raise UserError(f"There is no file or folder {path}. Check the path.")
    return [local_file(path)]


def is_archive(member: Member) -> bool:
    return member.origin.lower().endswith(".zip")


def unpack(member: Member) -> Iterator[Member]:
    """A zip archive's files, each readable until the iteration ends; any other file as it is."""
    if not is_archive(member):
        yield member
        return
    with member.opener() as file, zipfile.ZipFile(file) as archive:
        entries = [
            entry
            for entry in archive.infolist()
            if not entry.is_dir() and not is_hidden(PurePosixPath(entry.filename))
        ]
        # zipfile reads no further than the sizes that the archive declares.
        check_unpacked(sum(entry.file_size for entry in entries), file.seek(0, io.SEEK_END))
        if any(entry.flag_bits & 1 for entry in entries):
            raise UserError("it has a password. Unpack it yourself and import the result.")
        for entry in sorted(entries, key=lambda entry: entry.filename):
            yield Member(f"{member.origin}/{entry.filename}", partial(archive.open, entry))


def _on_hugging_face(path: str) -> Member:
    from huggingface_hub import HfFileSystem

    @contextmanager
    def opener() -> Iterator[IO[bytes]]:
        import httpx2

        # An archive is read in small pieces, since most of its files are skipped.
        block = 1 << 20 if path.lower().endswith(".zip") else 32 << 20
        try:
            with HfFileSystem().open(path, "rb", block_size=block) as file:
                yield cast(IO[bytes], file)
        except (FileNotFoundError, httpx2.HTTPError) as error:
            raise UserError(
                f"Hugging Face did not serve it ({error}). Check the network and the address, "
                "which reads hf://datasets/OWNER/NAME/FILE."
            ) from error

    return Member(f"hf://{path}", opener)
