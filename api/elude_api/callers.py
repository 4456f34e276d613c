"""Who is calling: told from a share link's path, a bearer token or a browser's cookie, in that order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from elude_api.addresses import ShareLinks
from elude_api.service import Service, TheService
from elude_api.sign_ins import same, signed_in_as
from elude_store import shares, tokens


@dataclass(frozen=True)
class Caller:
    name: str
    role: str
    token_id: str | None = None
    """None for the server's own token, which is not in the database."""
    run_ids: Sequence[str] = ()
    """With `sweep_id`, all that a share link may read."""
    sweep_id: str | None = None
    run_count: int | None = None
    """How many runs a link was made for, those deleted since included. Links of schema 0002 do not know."""
    by_cookie: bool = False

    @property
    def can_browse(self) -> bool:
        return self.role != shares.LINK

    @property
    def can_write(self) -> bool:
        return self.role in {"owner", "member"}

    def may_change(self, submitter: str) -> bool:
        return self.role == "owner" or (self.role == "member" and submitter == self.name)


THE_OWNER = Caller(tokens.OWNER_NAME, "owner")


def _unknown() -> HTTPException:
    message = "this needs a valid token: send 'Authorization: Bearer TOKEN'; 'elude token' prints the owner's"
    return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def _stored(service: Service, secret: str = "", token_id: str = "") -> Caller | None:
    with service.database.read() as connection:
        if token_id:
            token = next(iter(tokens.with_ids(connection, [token_id])), None)
        else:
            token = tokens.with_secret(connection, secret, service.owner_fingerprint)
        if token is None:
            return None
        run_ids = shares.runs_of(connection, token.id) if token.role == shares.LINK else ()
    return Caller(token.name, token.role, token.id, run_ids, token.sweep_id, token.run_count)


async def _holder(service: Service, token: str) -> Caller | None:
    return THE_OWNER if same(token, service.owner_token) else await run_in_threadpool(_stored, service, token)


async def account_of(service: Service, token: str) -> Caller:
    """Whose token it is, if a browser may sign in with it."""
    if (caller := await _holder(service, token)) is None:
        raise _unknown()
    if not caller.can_browse:
        raise HTTPException(403, "this token belongs to a share link; open the link itself")
    return caller


async def _by_cookie(service: Service, request: Request) -> Caller | None:
    if (token_id := signed_in_as(service, request)) is None:
        return None
    caller = await run_in_threadpool(_stored, service, token_id=token_id) if token_id else THE_OWNER
    return caller and replace(caller, by_cookie=True)


async def identify(
    request: Request,
    service: TheService,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> Caller:
    if (secret := ShareLinks.secret_of(request)) is not None:
        caller = await run_in_threadpool(_stored, service, secret)
        if caller is None or caller.can_browse:
            raise HTTPException(404, "this link has expired or was revoked; ask its sender for a new one")
    elif bearer:
        caller = await _holder(service, bearer.credentials)
    else:
        caller = await _by_cookie(service, request)
    if caller is None:
        raise _unknown()
    request.state.caller = caller
    return caller
