"""Postgres behind a pooler, demoted and frozen."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from sqlalchemy.exc import DBAPIError

from elude.core.errors import EludeError
from elude_store import postgres as postgres_connections
from elude_store.database import Database, is_outage
from elude_store.deleting import Reclaimer
from elude_store.scheduling import leases
from tests.bundling import new_store
from tests.servers import PgBouncer
from tests.store.queueing import add, claim, commit, lease_of, next_commit, stored


def test_slots_work_through_a_pooler_in_transaction_mode(postgres, postgres_url):
    def take_turns(number):
        slot = Database(url, for_slot=True)
        for _ in range(8):  # a statement would be prepared after five
            row = claim(slot, f"a/{number}")
            commit(slot, next_commit(slot, row))
            with slot.write() as connection:
                leases.release(connection, lease_of(row))

    with PgBouncer(postgres) as pooler, ThreadPoolExecutor(3) as threads:
        database = new_store(url := pooler.leading_to(postgres_url))
        run_ids = [add(database) for _ in range(6)]
        list(threads.map(take_turns, range(3)))
        Reclaimer(database)()
        assert sum(len(stored(database, run_id).metrics["best"]) for run_id in run_ids) == 24
        with database.write() as connection:
            assert connection.exec_driver_sql("SHOW idle_in_transaction_session_timeout").scalar() == "5s"


def test_a_direct_connection_still_prepares_its_statements(postgres):
    with Database(postgres.url_of("postgres")).read() as connection:
        assert connection.connection.driver_connection.prepare_threshold


def test_a_demoted_server_is_an_outage_that_ends_with_the_next_connection(postgres_url):
    database = new_store(postgres_url)
    with database.read() as connection:
        connection.exec_driver_sql("SET default_transaction_read_only = on")
    with pytest.raises(DBAPIError, match="read-only") as refusal:
        add(database)
    assert is_outage(refusal.value)
    assert stored(database, add(database)).status == "queued"


def test_a_replica_is_refused_at_the_start(postgres_url):
    new_store(postgres_url)
    with psycopg.connect(postgres_url) as connection:
        connection.execute(f"ALTER DATABASE {connection.info.dbname} SET default_transaction_read_only = on")
    with pytest.raises(EludeError, match="is read-only, as a replica is"):
        new_store(postgres_url)


@pytest.mark.timeout(30)
def test_a_frozen_connection_is_given_up(postgres, monkeypatch):
    def freeze(connection):
        frozen.append(connection.exec_driver_sql("SELECT pg_backend_pid()").scalar())
        os.kill(frozen[-1], signal.SIGSTOP)

    monkeypatch.setattr(postgres_connections, "PING_SECONDS", 0.2)
    database, frozen = Database(postgres.url_of("postgres")), []
    try:
        with database.read() as connection:
            freeze(connection)
        database.ping()  # on a new one
        with pytest.raises(DBAPIError, match="gave no answer") as refusal, database.read() as connection:
            freeze(connection)
            connection.connection.driver_connection.patience = 0.2
            connection.exec_driver_sql("SELECT 1")
        assert is_outage(refusal.value)
    finally:
        for pid in frozen:
            os.kill(pid, signal.SIGCONT)
