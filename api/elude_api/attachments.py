"""Responses that a browser saves as files."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from fastapi import Response

from elude.figures.report import POLICY
from elude.results.files.tabular import MEDIA_TYPES as TABLE_TYPES
from elude_api.errors import documented
from elude_api.jobs.streaming import Download

MEDIA_TYPES = TABLE_TYPES | {
    "html": "text/html",
    "json": "application/json",
    "npz": "application/octet-stream",
    "pdf": "application/pdf",
    "svg": "image/svg+xml",
    "tex": "application/x-tex",
    "zip": "application/zip",
}
LONGEST_STEM = 50
"""In characters of up to four bytes, which with the rest stays within a file name's 255."""


def file_name(item_name: str, item_id: str, ending: str) -> str:
    """Only letters and digits of a user's text get into it."""
    words = "-".join(re.findall(r"[^\W_]+", item_name))[:LONGEST_STEM].rstrip("-")
    return "-".join(filter(None, [words, item_id, re.sub(r"[^A-Za-z0-9_.-]", "_", ending)[-40:]]))


def _described(name: str) -> tuple[str, dict[str, str]]:
    """A file's media type and headers."""
    plain = re.sub(r"[^\w.-]", "", unicodedata.normalize("NFKD", name), flags=re.ASCII).lstrip("-.")
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}"
    return MEDIA_TYPES[name.rpartition(".")[2]], {"Content-Disposition": disposition}


def attachment(pieces: Iterable[bytes], name: str) -> Response:
    return Download(pieces, *_described(name))


def report_attachment(report: str, item_name: str, item_id: str) -> Response:
    media_type, headers = _described(file_name(item_name, item_id, "report.html"))
    # Its scripts are inline, so it must never count as one of this server's own pages.
    sandboxed = {"Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'; sandbox allow-scripts allow-downloads"}
    return Response(report, 200, headers | sandboxed, media_type)


def documented_file(*suffixes: str) -> dict[str, Any]:
    """The options of a route that answers with a file."""
    responses: dict[int, Any] = {200: {"content": {MEDIA_TYPES[suffix]: {} for suffix in suffixes}}}
    if "parquet" in suffixes:
        responses[501] = documented("Parquet needs the `data` extra on the server.")
    return {"response_class": Response, "responses": responses}
