"""Request bodies as people send them, and JSON responses at speed."""

import re
from dataclasses import replace
from typing import Annotated, Any

import orjson
from fastapi import Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from elude.core.errors import SpecError
from elude.spec.reading import Document, read_bytes

Duration = Annotated[float, Field(gt=0, le=100 * 365 * 24 * 3600)] | None


async def _document(request: Request) -> Document:
    # Only TOML needs its content type: `curl --data-binary` calls everything a form.
    media_type, raw = request.headers.get("content-type", "").lower(), await request.body()
    if not raw and not media_type:
        return Document({})  # the route says what it lacks
    try:
        return await run_in_threadpool(read_bytes, raw, "toml" in media_type)
    except SpecError as error:
        if advice := _sending_advice(media_type, raw):
            raise SpecError(*(replace(each, message=f"{each.message}. {advice}") for each in error.faults)) from None
        raise


def _sending_advice(media_type: str, raw: bytes) -> str:
    """For a body that cannot be read, where the likely cause is the way in which it was sent."""
    if "multipart" in media_type or ("urlencoded" in media_type and raw and b"\n" not in raw):
        return "Send JSON or YAML, not a form; for a file, use curl's --data-binary @FILE, not -d or -F"
    if "toml" not in media_type and re.search(rb"^[\w.]+ *=", raw[:1000], re.MULTILINE):
        return "TOML needs the header 'Content-Type: application/toml'"
    return ""


Body = Annotated[Document, Depends(_document)]
"""The body as JSON, YAML or TOML. Declare it after the caller, so that strangers' bodies are never read."""


Afresh = Annotated[bool, Query(description="Compute it even if an equal run has finished here.")]


def documented_body(schema: dict[str, Any]) -> dict[str, Any]:
    """The `openapi_extra` of a route that takes a `Body`."""
    content = {media_type: {"schema": schema} for media_type in ("application/json", "application/yaml")}
    return {"requestBody": {"required": True, "content": content}}


def to_json(content: Any) -> bytes:
    """NumPy arrays become lists, exact to the bit, with null for NaN."""
    return orjson.dumps(content, default=lambda array: array.tolist(), option=orjson.OPT_SERIALIZE_NUMPY)


class FastJson(Response):
    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return to_json(content)
