"""What every page shares: its address, signing in by link, and refusals as pages."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from sqlalchemy.exc import DBAPIError
from starlette.exceptions import HTTPException

from elude.core.errors import EludeError, InputError
from elude.core.validation import explained
from elude_api.addresses import BrowserKeys, new_key
from elude_api.callers import Caller, account_of
from elude_api.sign_ins import HINT
from elude_dashboard.rendering import fragment
from elude_store.database import is_outage
from elude_store.errors import NotFound


@dataclass(frozen=True)
class Address:
    """A page's place under the base, the query that holds its view, and the browser's key if that led the path."""

    path: str
    query: dict[str, str]
    key: str

    @classmethod
    def of(cls, request: Request) -> "Address":
        parameters = {name: quote(value, safe="") for name, value in request.path_params.items()}
        path = request.scope["route"].path.format(**parameters)[1:]
        return cls(path, dict(request.query_params), BrowserKeys.secret_of(request) or "")

    def but(self, **changes: object) -> str:
        query = {name: value for name, value in (self.query | changes).items() if value not in (None, "")}
        return (self.path or "./") + (f"?{urlencode(query, safe=',')}" if query else "")

    @property
    def base(self) -> str:
        """Relative, so that pages work under any path prefix without being told of it. It leaves the key behind."""
        return "../" * (self.path.count("/") + (2 if self.key else 0)) or "./"


def page(request: Request, name: str, status_code: int = 200, **context: Any) -> Response:
    """The API decides what a reader may do. Pages know it only to spare them links and buttons that would fail."""
    caller: Caller | None = getattr(request.state, "caller", None)
    shared = {
        "here": Address.of(request),
        "can_browse": caller and caller.can_browse,
        "can_write": caller and caller.can_write,
        "account": caller if caller and caller.by_cookie else None,
        "session": "signed-in" if caller and caller.by_cookie else "",
    }
    return HTMLResponse(fragment(name, **shared | context), status_code)


class PageRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Any]:
        handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

        async def handle_as_page(request: Request) -> Response:
            by_link = "token" in request.query_params
            try:
                return await (_to_sign_in(request) if by_link else handle(request))
            except (HTTPException, EludeError, RequestValidationError, DBAPIError) as error:
                if not by_link and "text/html" not in request.headers.get("accept", ""):
                    raise
                return _refusal(request, error)

        return handle_as_page


async def _to_sign_in(request: Request) -> Response:
    """Always under a new key, so that nobody else can have chosen it."""
    here, token = Address.of(request), request.query_params["token"]
    await account_of(request.app.state.service, token)
    query = urlencode({"token": token, "then": here.but(token=None)})
    return RedirectResponse(f"{here.base}b/{new_key()}/sign-in?{query}", 303)


def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        status, message = 422, "; ".join(f"{fault['loc'][-1]}: {explained(fault)}" for fault in error.errors())
    elif isinstance(error, DBAPIError):
        if not is_outage(error):
            raise error
        status, message = 503, "the database is not available; reload this page once it is back"
    else:
        status = 404 if isinstance(error, NotFound) else 422 if isinstance(error, InputError) else 500
        message = str(error)
    if status == 401:
        return _sign_in_page(request)
    refusal = page(request, "refusal.html", status, status=status, message=message)
    refusal.headers.update(getattr(error, "headers", None) or {})  # such as Retry-After
    return refusal


def _sign_in_page(request: Request) -> Response:
    """A browser that has a key passes through it, by key.js, whenever it opens a plain address. That is no error."""
    if "token" in request.query_params:
        return page(request, "sign_in.html", 401, new_key=new_key())
    passing = HINT in request.cookies and not BrowserKeys.secret_of(request)
    return page(request, "sign_in.html", 200 if passing else 401, new_key=new_key(), session="signed-out")
