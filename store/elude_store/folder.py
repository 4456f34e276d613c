"""The data folder: the default database, the owner's token and the addresses of the servers that run on it."""

import fcntl
import os
import secrets
import stat
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote, unquote, urlsplit

from platformdirs import user_data_path

from elude_store.hosts import is_locked, this_host

DEFAULT_PORT = 8642
LOOPBACK = {"127.0.0.1", "localhost", "::1"}


class DataFolder:
    def __init__(self, path: Path | None = None) -> None:
        self.path = (path or Path(os.environ.get("ELUDE_DATA") or user_data_path("elude"))).expanduser().absolute()
        self.database = self.path / "elude.db"
        self.token_file = self.path / "token"
        self._servers = self.path / "servers"

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        for path, mode in ((self.path, 0o700), (self.token_file, 0o600)):
            if path.exists() and path.stat().st_uid == os.geteuid() and stat.S_IMODE(path.stat().st_mode) & 0o077:
                path.chmod(mode)

    def token(self) -> str:
        """The owner's token, generated on first use."""
        if self.token_file.exists() and not self._stored_token():
            self.token_file.unlink(missing_ok=True)  # an empty token would let anybody in
        if not self.token_file.exists():
            self.create()
            # Linking publishes a whole file or none, so processes that start together agree on one token.
            with tempfile.NamedTemporaryFile("w", dir=self.path) as draft, suppress(FileExistsError):
                print(secrets.token_hex(24), file=draft, flush=True)
                self.token_file.hardlink_to(draft.name)
        return self._stored_token()

    def announce(self, address: str) -> BinaryIO:
        """Says that this process serves at `address`, for as long as it lives and the file is open."""
        self.create()
        self._servers.mkdir(exist_ok=True)
        file = (self._servers / f"{quote(address, safe='')}@{this_host()}").open("wb")
        fcntl.flock(file, fcntl.LOCK_EX)
        return file

    def addresses(self, running: bool = True) -> list[str]:
        """Of the servers that run on this folder, or else of all that ever did. The latest to start comes first."""
        files = sorted(self._servers.glob("*"), key=lambda file: file.stat().st_mtime, reverse=True)
        return [unquote(file.name.partition("@")[0]) for file in files if not running or _is_reachable(file)]

    def _stored_token(self) -> str:
        return self.token_file.read_text("utf-8-sig").strip()


def _is_reachable(announcement: Path) -> bool:
    """Another host's loopback address leads to somebody else here."""
    address, _, host = announcement.name.partition("@")
    elsewhere = host and host.rpartition("@")[2] != this_host().rpartition("@")[2]
    return is_locked(announcement) and not (elsewhere and urlsplit(unquote(address)).hostname in LOOPBACK)
