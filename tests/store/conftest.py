import pytest

from elude_store.database import Database
from elude_store.migrations import migrate


@pytest.fixture
def database(database_url):
    database = Database(database_url)
    migrate(database)
    yield database
    database.engine.dispose()
