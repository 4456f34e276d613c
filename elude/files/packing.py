"""Files that are handed on piece by piece while they are written, so that their size costs no memory."""

import errno
import io
import os
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from elude.errors import EludeError, InputError

Entry = tuple[str, Iterable[bytes]]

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


def zipped(entries: Iterable[Entry], compress: bool) -> Iterator[bytes]:
    outlet = Outlet()
    with zipfile.ZipFile(
        outlet, "w", zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED, compresslevel=1
    ) as file:
        for name, pieces in entries:
            with file.open(name, "w", force_zip64=True) as entry:
                for piece in pieces:
                    entry.write(piece)
                    if outlet.held >= PIECE_BYTES:
                        yield outlet.drain()
    yield outlet.drain()


def npy(dtype: str, shape: tuple[int, ...], parts: Iterable[Any]) -> Iterator[bytes]:
    """A NumPy file of `shape`, from arrays that hold its rows in order."""
    import numpy as np

    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": dtype, "fortran_order": False, "shape": shape})
    yield header.getvalue()
    for part in parts:
        yield np.asarray(part, dtype).tobytes()


def write_file(pieces: Iterable[bytes], path: str | os.PathLike[str]) -> Path:
    """Writes all of it or nothing, so that a failure neither leaves half a file nor spoils an older one."""
    target = Path(path).expanduser()
    # A device or a pipe, such as /dev/stdout, cannot be swapped for a draft.
    direct = target.is_symlink() or (target.exists() and not target.is_file())
    draft = target if direct else target.with_name(f".{os.urandom(4).hex()}.part")
    try:
        with draft.open("wb") as file:
            if not direct and target.exists():
                shutil.copymode(target, draft)
            file.writelines(pieces)
        if not direct:
            draft.replace(target)
    except OSError as error:
        blame = EludeError if error.errno in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO} else InputError
        raise blame(f"cannot write {target}: {error.strerror}") from None
    finally:
        if not direct and draft.exists():
            draft.unlink()
    return target
