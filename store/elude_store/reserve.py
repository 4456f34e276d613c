"""Disk space that is set aside beside an SQLite file, because SQLite needs room even to delete.

A change goes into a log, and the log can be emptied only if the file has room to grow by what the log has added. So a
transaction may add only what the reserve covers, and giving up the reserve always makes room.
"""

import os
from pathlib import Path

MEGABYTE = 2**20
MOST_BYTES_TO_DELETE = 100 * MEGABYTE
"""Deleting the largest sweep's rows logs no more than this, and no deletion logs more than the database holds."""


class Reserve:
    """Only the holder of the database's write lock may resize it."""

    def __init__(self, database: Path) -> None:
        self._database = database.resolve()
        self._file = self._database.with_name(f"{self._database.name}-reserve")

    def cover(self, size: int) -> None:
        """Makes sure of room for a database that has grown to `size` bytes, or raises `OSError`."""
        self._resize(size, shrink=False)

    def fit(self, size: int) -> None:
        self._resize(size, shrink=True)

    def give_up(self) -> None:
        self._file.unlink(missing_ok=True)

    def _resize(self, size: int, shrink: bool) -> None:
        needed = max(0, size - self._database.stat().st_size) + min(size, MOST_BYTES_TO_DELETE)
        megabytes = needed // MEGABYTE + 2
        with self._file.open("ab", buffering=0) as file:
            before = file.tell()
            if before < megabytes * MEGABYTE:
                filling = os.urandom(MEGABYTE)  # zeros would take no room on a file system that compresses
                try:
                    while file.tell() < megabytes * MEGABYTE:
                        file.write(filling)
                except OSError:
                    file.truncate(before)
                    raise
            elif shrink:
                file.truncate(megabytes * MEGABYTE)
