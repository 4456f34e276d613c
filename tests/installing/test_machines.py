"""Old SQLite, shared home folders, confined browsers and proxies."""

import os
import re
import socket
import sqlite3
import subprocess
import threading
import time
from pathlib import Path

import pytest
from sqlalchemy import Engine, event

from elude.core.errors import EludeError
from elude_api.client import Client
from elude_cli.service import server as serving
from elude_store import folder as folders
from elude_store import hosts, tokens
from elude_store.database import Database
from elude_store.folder import DataFolder
from elude_store.scheduling import leases
from tests.bundling import new_store
from tests.servers import free_port
from tests.serving import ELUDE, environment
from tests.store.queueing import add, claim, commit, next_commit

AFTER_3_34 = re.compile(r"RETURNING|->|DROP COLUMN|MATERIALIZED|STRICT$|(RIGHT|FULL)( OUTER)? JOIN|DISTINCT FROM")


def test_the_store_says_nothing_that_sqlite_3_34_does_not_know(tmp_path):
    def hear(_, __, statement, *___):
        said.append(statement)

    said = []
    event.listen(Engine, "before_cursor_execute", hear)
    try:
        database = new_store(f"sqlite:///{tmp_path}/elude.db")
        add(database)
        row = claim(database)
        for _ in range(20):  # so many that blocks are merged
            commit(database, next_commit(database, row))
        with database.write() as connection:
            assert leases.expire(connection, leases.LEASED, "")
            tokens.add(connection, "ada", "read", None)
    finally:
        event.remove(Engine, "before_cursor_execute", hear)
    assert len(said) > 100
    # Alembic asks SQLite what it can do.
    assert [text for text in said if AFTER_3_34.search(text) and "alembic_version" not in text] == []


def test_no_other_query_asks_for_returning():
    store = Path(hosts.__file__).parent
    guarded = {"database.py", "queue.py"}  # on Postgres only, as the test above shows
    assert {file.name for file in store.rglob("*.py") if ".returning(" in file.read_text()} == guarded


def test_an_older_sqlite_is_refused_with_a_way_out(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    with pytest.raises(EludeError, match=r"needs 3\.34 or later; use a Python"):
        Database(f"sqlite:///{tmp_path}/elude.db")


@pytest.mark.parametrize("command", ["worker", "backup copy"])
def test_a_data_folder_that_another_host_is_using_is_refused(server, redis_server, tmp_path, command):
    elsewhere = ["unshare", "--map-root-user", "--uts", "sh", "-c", 'hostname node2 && exec "$@"', "-"]
    variables = environment(**server.settings, ELUDE_BROKER_URL=redis_server.url)
    done = subprocess.run(
        [*elsewhere, *ELUDE, *command.split()], env=variables, cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 1
    assert f"elude: the host {socket.gethostname()} is using" in done.stderr


@pytest.fixture
def mark(tmp_path, monkeypatch):
    """Another host's, on a file system that keeps locks to each host."""
    monkeypatch.setattr(hosts, "BEAT_SECONDS", 0.1)
    (mark := tmp_path / "elude.db-hosts/node2@1").parent.mkdir()
    mark.touch()
    yield mark
    for left in mark.parent.iterdir():
        left.unlink()  # which ends its beating


def test_another_host_is_noticed_where_locks_are_not_shared(tmp_path, mark):
    threading.Thread(target=hosts._beat, args=[mark.open("r+b")], daemon=True).start()
    with pytest.raises(EludeError, match="the host node2 is using"):
        hosts.keep_to_this_host(tmp_path / "elude.db")
    assert list(mark.parent.iterdir()) == [mark]


@pytest.mark.parametrize("seconds_ago", [0, 3600])
def test_a_folder_that_another_host_has_left_can_be_used(tmp_path, mark, seconds_ago):
    os.utime(mark, (time.time() - seconds_ago,) * 2)
    hosts.keep_to_this_host(tmp_path / "elude.db")
    assert [left.name for left in mark.parent.iterdir()] == [hosts.this_host()]


@pytest.mark.timeout(20)
def test_servers_on_two_hosts_share_a_folder_but_not_their_loopback_addresses(tmp_path, monkeypatch):
    folder, local, public = DataFolder(tmp_path), "http://127.0.0.1:8642", "http://192.0.2.1:8642"
    with folder.announce(local), folder.announce(public):
        monkeypatch.setattr(folders, "this_host", lambda: "node2@1")
        assert folder.addresses() == [public]
        with folder.announce(local):
            assert set(folder.addresses()) == {local, public}


def test_the_sign_in_file_is_private_brief_and_where_a_confined_browser_may_read(tmp_path, monkeypatch):
    def open_as_a_snap(address):
        page = Path(address.removeprefix("file://"))
        seen.append((page.parent, page.name[0] == ".", page.stat().st_mode & 0o077, "?token=abc" in page.read_text()))
        stopping.set()

    seen, stopping = [], threading.Event()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(serving.webbrowser, "get", lambda: None)
    monkeypatch.setattr(serving.webbrowser, "open", open_as_a_snap)
    serving._open_in_browser("http://127.0.0.1:8642/?token=abc", stopping)
    assert seen == [(tmp_path, False, 0, True)]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("scheme", "message"), [("socks5", "no answer from a server"), ("socks4", "any proxy setting")]
)
def test_a_socks_proxy_is_used_or_named(monkeypatch, scheme, message):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{free_port()}")
    with pytest.raises(EludeError, match=message):
        Client("http://elude.invalid", token="a").call("GET", "/healthz")
