"""Bringing a database up to the current schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, inspect, text
from sqlalchemy.exc import DBAPIError

from elude.core.errors import EludeError
from elude_store.database import Database, in_one_line

FOLDER = Path(__file__).parent
POSTGRES_LOCK = 0x656C756465


def migrate(database: Database) -> None:
    """Any number of processes may do this at once."""
    try:
        database.prepare()
        database.free(upgrade, orphans=False)
    except DBAPIError as error:
        raise EludeError(f"cannot open the database {database.place}: {in_one_line(error)}") from None


def newest_revision() -> str:
    """Files are named `<revision>_<subject>.py`, so an ordinary start need not load them all."""
    return max(path.name.partition("_")[0] for path in (FOLDER / "versions").glob("[0-9]*.py"))


def configure(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    return config


def upgrade(connection: Connection) -> None:
    """Needs a write transaction. On SQLite that already excludes other processes that start at the same time."""
    if connection.dialect.name == "postgresql":
        connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": POSTGRES_LOCK})
    versioned = inspect(connection).has_table("alembic_version")
    current = (connection.scalar(text("SELECT version_num FROM alembic_version")) if versioned else None) or ""
    if current > newest_revision():
        raise EludeError(f"the database was written by a newer elude (schema {current}); upgrade elude to open it")
    if current < newest_revision():
        command.upgrade(configure(connection), "head")
