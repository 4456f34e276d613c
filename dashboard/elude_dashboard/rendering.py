"""Templates, and what every page shares: signing in by link, and refusals as pages."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.exceptions import HTTPException

from elude.errors import EludeError, InputError
from elude.figures.tables import cell_text
from elude.statistics.estimates import in_words
from elude.statistics.labels import as_text
from elude.version import VERSION
from elude_api.access import MOST_COMPARED, sign_in
from elude_api.views.times import moment
from elude_dashboard.assets import asset_url, own_assets
from elude_dashboard.rights import Rights
from elude_store.errors import NotFound


def duration(seconds: float) -> str:
    if seconds < 9.95:
        return f"{seconds:.1f} s"
    if seconds < 99.5:
        return f"{seconds:.0f} s"
    if seconds < 5970:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 172_800 else f"{seconds / 86_400:,.0f} days"


templates = Environment(
    loader=PackageLoader("elude_dashboard"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= {"cell": cell_text, "duration": duration, "moment": moment}
templates.filters |= {"estimate": in_words, "setting": as_text, "zip": zip}
templates.globals |= {"asset": asset_url, "assets": own_assets, "version": VERSION, "most_compared": MOST_COMPARED}


@dataclass(frozen=True)
class Address:
    """A page's place under the base, and the query that holds its view."""

    path: str
    query: dict[str, str]

    def but(self, **changes: object) -> str:
        query = {name: value for name, value in (self.query | changes).items() if value not in (None, "")}
        return (self.path or "./") + (f"?{urlencode(query, safe=',')}" if query else "")

    @property
    def base(self) -> str:
        """Relative, so that pages work under any path prefix without being told of it."""
        return "../" * self.path.count("/") or "./"


def address_of(request: Request) -> Address:
    parameters = {name: quote(value, safe="") for name, value in request.path_params.items()}
    return Address(request.scope["route"].path.format(**parameters)[1:], dict(request.query_params))


def fragment(name: str, **context: Any) -> str:
    return templates.get_template(name).render(context)


def page(request: Request, name: str, rights: Rights, status_code: int = 200, **context: Any) -> Response:
    return HTMLResponse(fragment(name, here=address_of(request), rights=rights, **context), status_code)


class PageRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Any]:
        handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

        async def handle_as_page(request: Request) -> Response:
            try:
                return _signed_in(request) if "token" in request.query_params else await handle(request)
            except (HTTPException, EludeError, RequestValidationError) as error:
                if "text/html" not in request.headers.get("accept", "") and "token" not in request.query_params:
                    raise
                return _refusal(request, error)

        return handle_as_page


def _signed_in(request: Request) -> Response:
    """Trades the link's token for a cookie, and takes it out of the address bar."""
    here = address_of(request)
    response = RedirectResponse(here.base + here.but(token=None), 303)
    sign_in(request.app.state.service, request, response, request.query_params["token"])
    return response


def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        status, message = 422, "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
    else:
        status = 404 if isinstance(error, NotFound) else 422 if isinstance(error, InputError) else 500
        message = str(error)
    name = "sign_in.html" if status == 401 else "refusal.html"
    return page(request, name, Rights(), status, status=status, message=message)
