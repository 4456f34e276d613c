"""One JSON shape for every refusal: `detail` in words, and for bad input `errors`, field by field."""

import json
import logging
from dataclasses import asdict
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from sqlalchemy.exc import DBAPIError
from starlette.requests import ClientDisconnect

from elude.core.errors import EludeError, Fault, InputError, SpecError
from elude.core.validation import explained
from elude.results.files.tabular import MissingExtra
from elude.spec.description import OtherVersion
from elude_store.database import in_one_line, is_outage
from elude_store.errors import Conflict, NotFound

log = logging.getLogger(__name__)


class Refusal(BaseModel):
    detail: str
    errors: list[Fault] = []


def documented(description: str) -> dict[str, Any]:
    """A refusal is JSON even where the route's own answer is not."""
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}}
    return {"description": description, "model": Refusal, "content": content}


REFUSALS: dict[int | str, dict[str, Any]] = {
    401: documented("The token is missing or wrong."),
    403: documented("The token does not allow this."),
    404: documented("There is no such item."),
    409: documented("The item's status does not allow this."),
    413: documented("The body is larger than its limit."),
    422: documented("Bad input; the message names the field and the fix."),
    429: documented("This token or link has too much under way. `Retry-After` says when to ask again."),
    503: documented("The database is away or, with `Retry-After`, the server is busy."),
}


def refusal(status: int, error: object) -> Response:
    faults = [asdict(fault) for fault in error.faults] if isinstance(error, SpecError) else []
    # ASCII escapes, because a message may quote text that is not valid Unicode.
    return Response(json.dumps({"detail": str(error), "errors": faults}), status, media_type="application/json")


async def _elude_error(_: Request, error: Any) -> Response:
    statuses = (
        (NotFound, 404),
        (Conflict | OtherVersion, 409),
        (InputError, 422),
        (MissingExtra, 501),
        (EludeError, 500),
    )
    return refusal(next(status for kind, status in statuses if isinstance(error, kind)), error)


async def _bad_parameter(_: Request, error: Any) -> Response:
    faults = (Fault(".".join(map(str, fault["loc"][1:])), explained(fault)) for fault in error.errors())
    return refusal(422, SpecError(*faults))


async def _database_trouble(request: Request, error: Any) -> Response:
    if not is_outage(error):
        raise error
    log.error("the database refused a request: %s", in_one_line(error))
    # The cause may say where the database is, which is nothing for a stranger or a share link.
    known = hasattr(request.state, "caller") and request.state.caller.can_browse
    return refusal(503, "the database is not available" + (f": {in_one_line(error)}" if known else ""))


async def _gone(_: Request, __: Exception) -> Response:
    return refusal(400, "the body was cut short")


def install(app: FastAPI) -> None:
    app.add_exception_handler(EludeError, _elude_error)
    app.add_exception_handler(RequestValidationError, _bad_parameter)
    app.add_exception_handler(ClientDisconnect, _gone)
    app.add_exception_handler(DBAPIError, _database_trouble)
