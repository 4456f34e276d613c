"""Copying an SQLite store while it is in use. A plain copy of its file would miss what is still in the log."""

import shutil
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from elude.errors import EludeError, InputError
from elude_store.database import Database, in_one_line
from elude_store.folder import DataFolder


def back_up(database: Database, folder: DataFolder, copy: DataFolder) -> None:
    if not database.is_sqlite:
        raise InputError("this store is in Postgres; back it up with 'pg_dump --format=custom', see docs/data.md")
    if not Path(database.place).is_file():
        raise InputError(f"there is no database at {database.place}; set ELUDE_DATA as the server has it")
    if copy.path.exists() and (not copy.path.is_dir() or any(copy.path.iterdir())):
        raise InputError(f"{copy.path} is in use; name a new or empty folder")
    copy.create()
    draft = copy.database.with_suffix(".part")
    try:
        with database.read() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))
    except DBAPIError as error:
        draft.unlink(missing_ok=True)
        raise EludeError(f"the backup failed: {in_one_line(error)}") from None
    draft.rename(copy.database)
    if folder.token_file.exists():
        shutil.copy(folder.token_file, copy.token_file)
