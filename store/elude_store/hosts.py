"""Keeping an SQLite file to one host. Its users share memory, so on a network file system two hosts corrupt it."""

import fcntl
import os
import socket
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote, unquote

from elude.core.errors import EludeError

BEAT_SECONDS = 1.0
LONG_GONE_SECONDS = 600
"""Far more than the clocks of two hosts differ by."""
_BOOT = Path("/proc/sys/kernel/random/boot_id")


@cache
def this_host() -> str:
    """`NAME@BOOT`, fit for a file's name. Only Linux tells hosts apart: a Mac's name changes with its network."""
    return f"{quote(socket.gethostname(), safe='')}@{_BOOT.read_text().strip()}" if _BOOT.exists() else "@"


def is_locked(path: Path, probe: int = fcntl.LOCK_SH) -> bool:
    with suppress(FileNotFoundError), path.open("rb" if probe == fcntl.LOCK_SH else "r+b") as file:
        try:
            fcntl.flock(file, probe | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


@cache
def keep_to_this_host(database: Path) -> None:
    """Marks `database` as this host's for as long as the process lives, unless another host is using it."""
    marks = database.with_name(f"{database.name}-hosts")
    marks.mkdir(exist_ok=True)
    # Marking comes before looking, so that of two hosts that start together at least one sees the other.
    mark = marks / this_host()
    file = mark.open("w+b")
    fcntl.flock(file, fcntl.LOCK_SH)
    if other := next((other for other in marks.glob("*@*") if other != mark and _is_live(other)), None):
        file.close()
        mark.unlink(missing_ok=True)
        raise EludeError(
            f"the host {unquote(other.name.partition('@')[0])} is using {database}, and a second host would corrupt "
            "it; set ELUDE_DATA to a folder of this host's own or, to share runs, ELUDE_DATABASE_URL to a Postgres"
        )
    threading.Thread(target=_beat, args=[file], name="elude-host", daemon=True).start()


def _beat(file: BinaryIO) -> None:
    with file, suppress(OSError):
        while os.fstat(file.fileno()).st_nlink:
            os.utime(file.fileno())
            time.sleep(BEAT_SECONDS)


def _is_live(mark: Path) -> bool:
    """Some network file systems keep locks to one host, so a mark that is not locked is watched for a beat."""
    with suppress(FileNotFoundError):
        if is_locked(mark, fcntl.LOCK_EX):
            return True
        first = _last_beat(mark)
        for _ in range(12 if time.time() - first < LONG_GONE_SECONDS else 0):
            time.sleep(BEAT_SECONDS / 4)
            if _last_beat(mark) != first:
                return True
        mark.unlink()
    return False


def _last_beat(mark: Path) -> float:
    with mark.open("rb") as file:  # opening makes NFS ask its server
        return os.fstat(file.fileno()).st_mtime
