"""Copying an SQLite store while it is in use. A plain copy of its file would miss what is still in the log."""

from sqlalchemy.exc import DBAPIError

from elude.core.errors import EludeError, InputError
from elude.results.files.disk import drafted, sync, write_file
from elude_store.database import Database, in_one_line
from elude_store.folder import DataFolder
from elude_store.hosts import keep_to_this_host


def back_up(database: Database, folder: DataFolder, copy: DataFolder) -> None:
    if not database.is_sqlite:
        raise InputError("this store is in Postgres; back it up with 'pg_dump --format=custom', see docs/data.md")
    if not database.path.is_file():
        raise InputError(f"there is no database at {database.place}; set ELUDE_DATA as the server has it")
    if copy.path.exists() and (not copy.path.is_dir() or any(copy.path.iterdir())):
        raise InputError(f"{copy.path} is in use; name a new or empty folder")
    keep_to_this_host(database.path)
    copy.create()
    try:
        with drafted(copy.database) as draft:
            with database.read() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))
            sync(draft)
            if folder.token_file.exists():
                write_file([folder.token_file.read_bytes()], copy.token_file).chmod(0o600)
    except DBAPIError as error:
        raise EludeError(f"the backup failed: {in_one_line(error)}") from None
