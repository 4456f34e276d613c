import re

import pytest

from elude.core.errors import EludeError, InputError
from elude_store.database import Database
from elude_store.migrations import migrate
from tests.servers import free_port


@pytest.mark.parametrize(
    ("query", "limit"), [("", "5s"), ("?options=-c%20idle_in_transaction_session_timeout%3D9s", "9s")]
)
def test_postgres_ends_the_transaction_of_a_frozen_process(postgres, query, limit):
    with Database(postgres.url_of("postgres") + query).write() as connection:
        assert connection.exec_driver_sql("SHOW idle_in_transaction_session_timeout").scalar() == limit


def test_a_submission_waits_for_the_disk_even_after_a_commit_that_did_not(database):
    asking, patient = ("PRAGMA synchronous", 2) if database.is_sqlite else ("SHOW synchronous_commit", "on")
    for durable in (False, True, True, False):
        with database.write(durable) as connection:
            assert (connection.exec_driver_sql(asking).scalar() == patient) == durable


@pytest.mark.parametrize(
    "url",
    [
        "mysql://elude:hunter2@127.0.0.1/elude",
        "hunter2",
        "sqlite://",
        "sqlite://hunter2.db",
        "postgresql://elude:a@hunter2@127.0.0.1/elude",
        "postgresql://elude:hunter2/elude",
    ],
)
def test_a_malformed_address_is_refused_without_being_quoted(url):
    with pytest.raises(InputError, match="ELUDE_DATABASE_URL") as refusal:
        Database(url)
    assert "hunter2" not in str(refusal.value)


def test_a_database_that_cannot_be_opened_is_named_in_one_line(postgres, tmp_path):
    (tmp_path / "notes.txt").write_text("not a database, but long enough to be taken for one" * 10)
    good = postgres.url_of("postgres")
    for url, cause in [
        (good.replace(postgres.password, "hunter2"), "password authentication failed"),
        (postgres.url_of("absent"), "does not exist"),
        (good.replace(f":{postgres.port}/", f":{free_port()}/"), "refused"),
        (f"sqlite:///{tmp_path}/absent/elude.db", "unable to open"),
        (f"sqlite:///{tmp_path}/notes.txt", "not a database"),
    ]:
        with pytest.raises(EludeError, match=f"^cannot open the database .*{cause}") as refusal:
            migrate(Database(url))
        assert not re.search(f"\n|hunter2|{postgres.password}", str(refusal.value))
