"""Writing a user's files so that a failure neither leaves half a file nor spoils an earlier one."""

import errno
import os
import shutil
import socket
import stat
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from zlib import crc32

from elude.core.errors import EludeError, InputError
from elude.core.stopping import tidying_before_death

PathName = str | os.PathLike[str]

HOST = f"{crc32(os.fsencode(socket.gethostname())):08x}"
ABANDONED_SECONDS = 24 * 3600


class CannotWrite(EludeError):
    """The disk is full or failing."""


def made_folder(*parts: PathName) -> Path:
    """Made before any work is done, so that a bad path costs none."""
    folder = Path(*parts).expanduser().absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write to the folder {folder}: {error.strerror}") from None
    return folder


def write_file(pieces: Iterable[bytes], path: PathName, durable: bool = True) -> Path:
    write_files({(target := Path(path).expanduser()): pieces}, durable)
    return target


def write_files(files: Mapping[Path, Iterable[bytes]], durable: bool = True) -> None:
    """No earlier file is replaced until all of the new ones are on the disk. They then appear in this order."""
    with ExitStack() as stack:
        for path, pieces in reversed([*files.items()]):
            with writing_to(path):
                direct = is_stream(path)
                with path.open("ab") if direct else stack.enter_context(drafted(path)).open("wb") as file:
                    file.writelines(pieces)
                    if durable and not direct:
                        file.flush()
                        os.fsync(file.fileno())


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """An empty file that takes the place of `path`, or of the file to which that links, unless the block raises."""
    target = Path(os.path.realpath(path))
    draft = draft_beside(target)
    with tidying_before_death(), writing_to(path):
        try:
            draft.touch()
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def draft_beside(path: Path) -> Path:
    """Its name says whose it is, for `remove_abandoned_drafts`."""
    return path.with_name(f".{HOST}-{os.getpid()}-{os.urandom(4).hex()}.part")


def remove_abandoned_drafts(folder: Path) -> None:
    """Those of processes that were killed. Of another machine's, only age tells that."""
    for draft in folder.glob(".????????-*-????????.part"):
        with suppress(OSError, ValueError):
            host, process, _ = draft.stem[1:].split("-")
            if (host == HOST and _has_ended(int(process))) or time.time() - draft.stat().st_mtime > ABANDONED_SECONDS:
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def _has_ended(process: int) -> bool:
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return True
    return False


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
        blame = CannotWrite if error.errno in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO} else InputError
        raise blame(f"cannot write {path}: {error.strerror}") from None
