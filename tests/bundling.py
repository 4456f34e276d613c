"""Taking bundles apart and putting them together again."""

import io
import json
import zipfile

from sqlalchemy import func, select

from elude.results.reading import Bundle
from elude_store.database import Database
from elude_store.migrations import migrate
from elude_store.tables import metadata
from elude_store.transfer.importing import import_bundle


def bundle_of(result):
    return b"".join(result.encoded("bundle"))


def files_in(bundle):
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(files, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def changed(bundle, ending, change):
    """The bundle with its last file of this name changed. A dict is merged into a JSON file; None removes the file."""
    files = files_in(bundle)
    name = [name for name in files if name.endswith(ending)][-1]
    before = files.pop(name)
    if change is not None:
        files[name] = json.dumps(json.loads(before) | change) if isinstance(change, dict) else change(before)
    return packed(files)


def new_store(url):
    database = Database(url)
    migrate(database)
    return database


def take_up(database, bundle):
    return import_bundle(database, Bundle(io.BytesIO(bundle)), "importer", keep_submitters=True)


def rows_in(database):
    with database.read() as connection:
        return sum(connection.scalar(select(func.count()).select_from(table)) for table in metadata.tables.values())
