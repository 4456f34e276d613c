"""Trading a token for a cookie, and giving that up. These routes are asked for under the cookie's key."""

from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from elude_api.access import Reader
from elude_api.addresses import BrowserKeys
from elude_api.callers import account_of
from elude_api.service import TheService
from elude_api.sign_ins import sign_in, sign_out

router = APIRouter()


@router.get("/sign-in")
async def sign_in_by_link(service: TheService, request: Request, token: str = "", then: str = "") -> Response:
    if not token or not BrowserKeys.secret_of(request):  # typed by hand; any page asks for a sign-in, or takes a token
        return RedirectResponse(f"./?{urlencode({'token': token})}" if token else "./", 303)
    response = RedirectResponse(f"./{then}", 303)
    sign_in(service, request, response, (await account_of(service, token)).token_id)
    return response


@router.post("/sign-in", status_code=204)
def sign_in_by_form(caller: Reader, service: TheService, request: Request, response: Response) -> None:
    if caller.by_cookie:  # or a sign-in could prolong itself for ever
        raise HTTPException(403, "signing in needs the token itself")
    sign_in(service, request, response, caller.token_id)


@router.post("/sign-out", status_code=204)
def sign_out_of_browser(request: Request, response: Response) -> None:
    """Open to all, so that a expired sign-in can be dropped too. No other site can ask for it, as it takes the key."""
    sign_out(request, response)
