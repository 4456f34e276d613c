"""Trading a token for a cookie. Both routes are asked for under the key that the cookie is to have."""

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from elude_api.access import Reader
from elude_api.callers import account_of
from elude_api.service import TheService
from elude_api.sign_ins import sign_in

router = APIRouter()


@router.get("/sign-in")
async def sign_in_by_link(service: TheService, request: Request, token: str = "", then: str = "") -> Response:
    response = RedirectResponse(f"./{then}", 303)
    sign_in(service, request, response, (await account_of(service, token)).token_id)
    return response


@router.post("/sign-in", status_code=204)
def sign_in_by_form(caller: Reader, service: TheService, request: Request, response: Response) -> None:
    if caller.by_cookie:  # or a sign-in could prolong itself for ever
        raise HTTPException(403, "signing in needs the token itself")
    sign_in(service, request, response, caller.token_id)
