"""`elude backup`."""

from pathlib import Path
from typing import Annotated

import typer

from elude_cli.exports import PANEL
from elude_cli.terminal import as_text

app = typer.Typer()


@app.command(rich_help_panel=PANEL)
def backup(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Copy the data folder as it is at one moment, while the server runs. To restore, serve the copy."""
    from elude_store.folder import DataFolder
    from elude_store.transfer.backup import back_up
    from elude_worker.config import Config

    config, copy = Config.from_environment(), DataFolder(folder)
    back_up(config.database(), config.folder, copy)
    print(f"Wrote {as_text(str(copy.path))}. To restore it, start 'elude serve' with ELUDE_DATA set to a copy of it.")
