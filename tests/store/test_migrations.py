import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect, text

from elude.core.errors import EludeError
from elude_store import migrations, tables
from elude_store.database import Database
from elude_store.migrations import migrate

TOGETHER = """
import multiprocessing, sys
from elude_store.migrations import migrate
from elude_store.database import Database

def start(url, gate):
    database = Database(url)
    gate.wait()
    migrate(database)

forking = multiprocessing.get_context("fork")
gate = forking.Barrier(6)
processes = [forking.Process(target=start, args=(sys.argv[1], gate)) for _ in range(6)]
for process in processes:
    process.start()
for process in processes:
    process.join()
sys.exit(any(process.exitcode for process in processes))
"""


def test_the_migrations_match_the_models(database):
    with database.read() as connection:
        context = MigrationContext.configure(connection, opts={"compare_type": True, "compare_server_default": True})
        assert compare_metadata(context, tables.metadata) == []
        # Alembic does not compare primary keys.
        for name, table in tables.metadata.tables.items():
            assert (
                inspect(connection).get_pk_constraint(name)["constrained_columns"] == table.primary_key.columns.keys()
            )
        assert ScriptDirectory.from_config(migrations.configure(connection)).get_heads() == [
            migrations.newest_revision()
        ]


def test_processes_that_start_together_migrate_once(database_url):
    done = subprocess.run([sys.executable, "-c", TOGETHER, database_url], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    with Database(database_url).read() as connection:
        assert connection.scalars(text("SELECT * FROM alembic_version")).all() == [migrations.newest_revision()]


def test_a_newer_schema_is_refused(database):
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(EludeError, match="upgrade elude"):
        migrate(database)
