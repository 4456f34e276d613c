from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from elude.spec.model import Spec
from elude_store import idempotency, runs
from elude_store.database import Database

SPEC = {"seed": 1, "problem": "moving-peaks"}


def submit(database, key, then=lambda: None):
    with database.write() as connection:
        run_id = idempotency.once(connection, key, "submit", lambda: runs.add(connection, Spec.parse(SPEC), "Ann").id)
        then()
    return run_id


def test_a_key_acts_once_across_servers_and_only_with_its_action(database, database_url, monkeypatch):
    with pytest.raises(ZeroDivisionError):
        submit(database, "key", then=lambda: 1 / 0)
    servers, gate = [Database(database_url) for _ in range(4)], Barrier(4)

    def together(server):
        server.ping()
        gate.wait()
        return submit(server, "key")

    with ThreadPoolExecutor(4) as pool:
        (run_id,) = set(pool.map(together, servers))
    with database.read() as connection:
        assert [run.id for run in runs.find(connection, runs.Filter())] == [run_id]

    monkeypatch.setattr(idempotency, "KEPT_SECONDS", -1)
    submit(database, "a later key")
    assert submit(database, "key") != run_id
    for server in servers:
        server.engine.dispose()
