"""Files that are handed on piece by piece while they are written, so that their size costs no memory."""

import errno
import io
import os
import shutil
import stat
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from elude.errors import EludeError, InputError

Entry = tuple[str, Iterable[bytes]]
PathName = str | os.PathLike[str]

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


def write_file(pieces: Iterable[bytes], path: PathName) -> Path:
    write_files({(target := Path(path).expanduser()): pieces})
    return target


def write_files(files: Mapping[Path, Iterable[bytes]]) -> None:
    """No earlier file is replaced until all of the new ones are on the disk. They then appear in this order."""
    with ExitStack() as stack:
        for path, pieces in reversed([*files.items()]):
            with writing_to(path):
                direct = is_stream(path)
                with path.open("ab") if direct else stack.enter_context(drafted(path)).open("wb") as file:
                    file.writelines(pieces)
                    if not direct:
                        file.flush()
                        os.fsync(file.fileno())


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """An empty file that takes the place of `path`, or of the file to which that links, unless the block raises."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{os.urandom(4).hex()}.part")
    with writing_to(path):
        draft.touch()
        try:
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def is_stream(path: Path) -> bool:
    """Whether it is a device, a pipe or an open descriptor such as /dev/stdout, none of which a draft can replace."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return False
    if not stat.S_ISREG(mode) or path.parent.resolve() == Path("/dev/fd").resolve():
        return True
    return path.is_symlink() and is_stream(path.parent / path.readlink())


def sync(path: Path) -> None:
    """Waits until a file, or the names in a folder, are on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Puts the system's refusal into words. A full or failing disk is not bad input."""
    try:
        yield
    except OSError as error:
        blame = EludeError if error.errno in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO} else InputError
        raise blame(f"cannot write {path}: {error.strerror}") from None
