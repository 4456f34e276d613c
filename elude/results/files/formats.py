"""Which file a name asks for, with no heavy import, as the command line needs it."""

import os
from pathlib import Path

from elude.core.errors import InputError, suggest

FORMATS = {
    "html": "report",
    "bundle": "bundle",
    "csv": "metrics",
    "parquet": "metrics",
    "json": "strategies",
    "npz": "strategies",
    "tex": "table",
    "pdf": "figures",
    "svg": "figures",
}
"""What each holds. For a table, that is only the default."""
NO_LATEX = "a table for LaTeX compares runs; export a sweep, or several runs"
BASELINE_SUFFIXES = {".csv", ".tsv", ".txt"}
"""Of the files in which other tools' results are read."""


def choose_format(path: str | os.PathLike[str] | None, form: str | None = None, table: str | None = None) -> str:
    """`form` if given, or else the one that the name ends in: by default a report, or CSV for a table."""
    suffix = Path(path or "").suffix.lower()[1:]
    named = {"zip": "bundle", "elude": "bundle", "htm": "html"}.get(suffix, suffix)
    if form and form.lower() not in FORMATS:
        raise InputError(f"there is no format {form!r}; {suggest(form, FORMATS)}")
    if named not in FORMATS and named and not form:
        endings = ", ".join(f".{name}" for name in FORMATS).replace("bundle", "zip")
        raise InputError(f"cannot tell the format of {path}; end it in one of {endings}")
    chosen = (form or named or ("csv" if table else "html")).lower()
    if table and FORMATS[chosen] != "metrics":
        raise InputError("a table comes as CSV or Parquet")
    return chosen
