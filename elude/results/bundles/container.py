"""A bundle's files, in a folder or a zip file, read with care: a size is checked before anything is unpacked."""

import io
import math
import os
import struct
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
import orjson

from elude.core.errors import InputError
from elude.results.bundles import format as layout
from elude.results.bundles.format import MANIFEST, MiB
from elude.spec.sweeps.settings import MAX_RUNS

MAX_FILES = 16 * MAX_RUNS
"""With room for the entries that zip tools add."""
MAX_INDEX_BYTES = 200 * MAX_FILES
PART_BYTES, MOST_RECORDS_PER_PART = MiB, 2000

_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, OverflowError, RuntimeError, OSError)
_BAD_HEADER = (SyntaxError, TokenError, TypeError)


class BadBundle(InputError):
    """The file is no bundle, is damaged, or is past a limit."""


class MissingFile(BadBundle):
    """The bundle lacks a file that it should have."""


def damaged(cause: object, kind: type[BadBundle] = BadBundle) -> BadBundle:
    return kind(f"the bundle is damaged: {str(cause)[:500]}; export or copy it again")


def not_a_bundle(cause: str) -> BadBundle:
    return BadBundle(f"this is not a bundle{cause}; 'elude export --bundle' and 'elude run --out' write one")


def check_room(what: str, needed: int, room: int) -> None:
    if needed > room:
        fix = "if it is sound, unpack it and name the folder"
        raise BadBundle(f"{what} would unpack to more than the limit of {room // MiB:,} MiB for its size; {fix}")


def check_json_room(what: str, text: bytes, room: int) -> None:
    if len(text) * layout.BYTES_PER_CONTAINER > room:
        containers = text.count(b"[") + text.count(b"{")
        check_room(what, text.count(b",") * layout.BYTES_PER_VALUE + containers * layout.BYTES_PER_CONTAINER, room)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except BadBundle:
        raise
    except (KeyError, FileNotFoundError):
        raise damaged(f"{name} is missing", MissingFile) from None
    except _DAMAGE + _BAD_HEADER as error:
        raise damaged(f"{name}: {error}") from None


class Container(ABC):
    @abstractmethod
    def _sizes(self, name: str) -> tuple[int, int]: ...

    @abstractmethod
    def _file(self, name: str) -> IO[bytes]: ...

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        with _blaming(name), self._file(name) as file:
            yield file

    def sizes(self, name: str) -> tuple[int, int]:
        """Unpacked, and as it is here."""
        with _blaming(name):
            return self._sizes(name)

    def room(self, name: str, allowance: int = layout.ALLOWED_DOCUMENT) -> int:
        """The memory that this file, or one line or row of it, may take."""
        return allowance + layout.GROWTH_IN_MEMORY * self.sizes(name)[1]

    def pieces(self, name: str) -> Iterator[bytes]:
        with self._open(name) as file:
            yield from iter(lambda: file.read(PART_BYTES), b"")

    def read(self, name: str, allowance: int = layout.ALLOWED_DOCUMENT) -> bytes:
        with self._open(name) as file:
            check_room(name, size := self.sizes(name)[0], self.room(name, allowance))
            # Asked for all that there is, `zipfile` would unpack up to a gigabyte, whatever size the index claims.
            return file.read(size + 1)

    def json(self, name: str) -> Any:
        check_json_room(name, text := self.read(name), self.room(name))
        try:
            return orjson.loads(text)
        except ValueError as error:
            raise damaged(f"{name}: {error}") from None

    def json_lines(self, name: str) -> Iterator[list[Any]]:
        """In parts."""
        with self._open(name) as file:
            lines, room = io.BufferedReader(file, PART_BYTES // 16), self.room(name)  # type: ignore[type-var]
            part, size = [], 0
            while line := lines.readline(room + 1):
                check_room(name, len(line), room)
                check_json_room(name, line, room)
                part.append(orjson.loads(line))
                if (size := size + len(line)) > PART_BYTES or len(part) >= MOST_RECORDS_PER_PART:
                    yield part
                    part, size = [], 0
            yield part

    def rows(self, name: str, dtype: str, *shape: int | None) -> Iterator[Any]:
        """In parts, a NumPy file of this type and shape, in which None stands for any length."""
        with self._open(name) as file:
            if np.lib.format.read_magic(file) != (1, 0):
                raise ValueError("unknown version of NumPy's format")
            found, by_column, kind = np.lib.format.read_array_header_1_0(file)
            fits = len(found) == len(shape) and all(want in (None, n) for want, n in zip(shape, found, strict=True))
            if not fits or by_column or kind != dtype or math.prod(found) * 8 != self.sizes(name)[0] - file.tell():
                raise ValueError("it is not the array that the run describes")
            check_room(name, row_bytes := 8 * math.prod(found[1:]), self.room(name))
            step = 1 + PART_BYTES // max(8, row_bytes)
            for start in range(0, found[0], step):
                count = min(step, found[0] - start)
                yield np.frombuffer(bytearray(file.read(count * row_bytes)), dtype).reshape(count, *found[1:])


class Folder(Container):
    def __init__(self, path: Path, prefix: str = "") -> None:
        """`prefix` is where in the bundle the folder belongs."""
        self.path, self._prefix = path.absolute(), prefix

    def _sizes(self, name: str) -> tuple[int, int]:
        size = os.stat(self._place(name)).st_size  # noqa: PTH116
        return size, size

    def _file(self, name: str) -> IO[bytes]:
        return open(self._place(name), "rb")  # noqa: PTH123

    def _place(self, name: str) -> str:
        """As text, since a Path costs as much as reading a small file."""
        return f"{self.path}/{name.removeprefix(self._prefix)}"


class Memory(Container):
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files

    def _sizes(self, name: str) -> tuple[int, int]:
        return len(self._files[name]), len(self._files[name])

    def _file(self, name: str) -> IO[bytes]:
        return io.BytesIO(self._files[name])


class _ShortReads:
    """`zipfile` reads a file's index in one piece, and then spends time and memory on every name in it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.indexed = file, False
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if self.indexed:
            return self._file.read(size)
        if size > MAX_INDEX_BYTES or (data := self._file.read(size)).count(b"PK\1\2") > MAX_FILES:
            raise BadBundle(f"the bundle holds more files than the limit of {MAX_RUNS:,} runs allows")
        return data


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    source: Any = _ShortReads(file)
    archive, source.indexed = zipfile.ZipFile(source), True
    return archive


class Zip(Container):
    def __init__(self, file: IO[bytes]) -> None:
        try:
            self._zip, length = open_zip(file), file.seek(0, io.SEEK_END)
        except BadBundle:
            raise
        except _DAMAGE:
            raise not_a_bundle(", or it was cut short") from None
        # Some tools on Windows write backslashes, and zipping a folder puts its path before every file's.
        entries = {entry.filename.replace("\\", "/"): entry for entry in self._zip.infolist()}
        tops = sorted(name.removesuffix(MANIFEST) for name in entries if name.rpartition("/")[2] == MANIFEST)
        if not tops:
            raise not_a_bundle(f": it has no {MANIFEST}")
        if not tops[-1].startswith(top := tops[0]):
            raise BadBundle("this file holds several bundles; zip each folder by itself")
        self._entries = {name.removeprefix(top): entry for name, entry in entries.items() if name.startswith(top)}
        if sum(entry.compress_size for entry in entries.values()) > length:
            raise damaged("its files overlap")
        unpacked = sum(entry.file_size for entry in entries.values())
        check_room("the bundle", unpacked, layout.ALLOWED_IN_ALL + layout.GROWTH_IN_ALL * length)

    def _sizes(self, name: str) -> tuple[int, int]:
        return self._entries[name].file_size, self._entries[name].compress_size

    def _file(self, name: str) -> IO[bytes]:
        # `zipfile` unpacks the other methods without any bound.
        if self._entries[name].compress_type not in {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise BadBundle("the bundle is packed by a method other than deflate; unpack it and name the folder")
        return self._zip.open(self._entries[name])
