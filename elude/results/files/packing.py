"""Files that are handed on piece by piece while they are written, so that their size costs no memory."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from elude.core.state import npy_header

Entry = tuple[str, Iterable[bytes], bool]
"""A file's name, its content, and whether to compress it."""

PIECE_BYTES = 256 * 1024


class Outlet(io.RawIOBase):
    """A file that keeps what is written to it only until it is drained."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []
        self.held = 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._pieces.append(piece := bytes(data))
        self.held += len(piece)
        return len(piece)

    def drain(self) -> bytes:
        pieces, self._pieces, self.held = self._pieces, [], 0
        return b"".join(pieces)


def zipped(entries: Iterable[Entry]) -> Iterator[bytes]:
    outlet = Outlet()
    with zipfile.ZipFile(outlet, "w", compresslevel=1) as file:
        for name, pieces, compress in entries:
            file.compression = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
            with file.open(name, "w", force_zip64=True) as entry:
                for piece in pieces:
                    entry.write(piece)
                    if outlet.held >= PIECE_BYTES:
                        yield outlet.drain()
    yield outlet.drain()


def npy(dtype: str, shape: tuple[int, ...], parts: Iterable[Any]) -> Iterator[bytes]:
    """A NumPy file of `shape`, from arrays that hold its rows in order."""
    yield npy_header(np.dtype(dtype), shape)
    for part in parts:
        yield np.asarray(part, dtype).tobytes()
