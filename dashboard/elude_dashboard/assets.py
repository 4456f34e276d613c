"""Styles and scripts, all local. Their addresses hold a hash of their content, so browsers keep them for good."""

import gzip
import hashlib
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response

router = APIRouter()

STATIC = Path(__file__).parent / "static"
PLOTLY = "plotly.min.js"
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


@cache
def own_assets() -> dict[str, bytes]:
    paths = sorted(path for path in STATIC.rglob("*") if path.suffix in MEDIA_TYPES)
    assets = {path.relative_to(STATIC).as_posix(): path.read_bytes() for path in paths}
    # The first paint waits for every style sheet, so they go as one.
    sheets = [assets.pop(name) for name in list(assets) if name.endswith(".css")]
    return assets | {"styles.css": b"".join(sheets)}


@cache
def _edition() -> str:
    return hashlib.sha256(b"".join([version("plotly").encode(), *own_assets().values()])).hexdigest()[:10]


def asset_url(name: str) -> str:
    return f"assets/{_edition()}/{name}"


def _content(name: str) -> bytes:
    return files("plotly").joinpath("package_data", PLOTLY).read_bytes() if name == PLOTLY else own_assets()[name]


@cache
def _compressed(name: str) -> bytes:
    return gzip.compress(_content(name), 5)


@router.get("/assets/{edition}/{name:path}")
def get_asset(edition: str, name: str, request: Request) -> Response:
    if name != PLOTLY and name not in own_assets():
        raise HTTPException(404, "there is no such asset")
    kept = "public, max-age=31536000, immutable" if edition == _edition() else "no-store"
    headers, media_type = {"Cache-Control": kept, "Vary": "Accept-Encoding"}, MEDIA_TYPES[Path(name).suffix]
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(_compressed(name), headers=headers | {"Content-Encoding": "gzip"}, media_type=media_type)
    return Response(_content(name), headers=headers, media_type=media_type)
