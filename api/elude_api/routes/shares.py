"""Read-only links to one run, sweep or comparison."""

from datetime import datetime
from typing import Annotated, Any, Self

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field, model_validator
from sqlalchemy import Connection

from elude.core.errors import SpecError
from elude.core.settings import Settings, Text
from elude.core.validation import validate
from elude_api.access import MOST_COMPARED, Caller, Writer, check_own
from elude_api.addresses import link_path, public_base
from elude_api.bodies import Body, Duration, documented_body
from elude_api.idempotency import Once
from elude_api.service import TheService
from elude_api.views.times import moment
from elude_store import runs, shares, sweeps
from elude_store.tokens import Token

router = APIRouter(prefix="/api/shares", tags=["sharing"])

Id = Annotated[str, Field(min_length=1, max_length=100), Text]


class NewShare(Settings):
    run: Id | None = None
    sweep: Id | None = None
    runs: Annotated[list[Id], Field(min_length=1, max_length=MOST_COMPARED)] | None = None
    """The runs of a comparison."""
    expires_in: Duration = None
    """Seconds until the link stops working; never, if absent. It ends no later than the token that makes it."""

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if sum(map(bool, (self.run, self.sweep, self.runs))) != 1:
            raise SpecError.at("run", "give exactly one of 'run', 'sweep' and 'runs'")
        return self


class ShareView(BaseModel):
    id: str
    run: str | None
    sweep: str | None
    runs: list[str]
    owner: str
    """Who made the link."""
    created: datetime
    expires: datetime | None


class NewShareView(ShareView):
    token: str
    url: str
    path: str
    """The link, relative to the address at which the caller reaches the server."""


def _fields_of(share: shares.Share) -> dict[str, Any]:
    token, run_ids = share.token, share.run_ids
    times = {"created": moment(token.created), "expires": moment(token.expires)}
    run_id = run_ids[0] if len(run_ids) == 1 else None
    return {"id": token.id, "run": run_id, "sweep": token.sweep_id, "runs": run_ids, "owner": token.name} | times


def _maker(caller: Caller) -> str | None:
    """Whose links the caller manages; an owner manages everybody's."""
    return None if caller.role == "owner" else caller.name


@router.post("", status_code=201, openapi_extra=documented_body(NewShare.model_json_schema()))
def create_share(once: Once, caller: Writer, body: Body, service: TheService, request: Request) -> NewShareView:
    """A link that needs no account. Its `token` and `url` are not stored, so they are given only this once."""
    wanted = validate(NewShare, body.data)
    run_ids = list(dict.fromkeys([wanted.run] if wanted.run else wanted.runs or []))

    def add(connection: Connection) -> tuple[Token, str]:
        for run_id in run_ids:
            check_own(caller, "run", run_id, runs.get(connection, run_id, brief=True).owner)
        if wanted.sweep:
            check_own(caller, "sweep", wanted.sweep, sweeps.get(connection, wanted.sweep, brief=True).owner)
        maker = caller.name, caller.token_id, service.owner_fingerprint
        return shares.add(connection, run_ids, wanted.sweep, *maker, wanted.expires_in)

    row, token = once.issue(add)
    share, page = shares.Share(row, run_ids), "runs/" if wanted.run else "compare?runs="
    page = f"sweeps/{wanted.sweep}" if wanted.sweep else page + ",".join(run_ids)
    path = link_path(token, page)
    return NewShareView(**_fields_of(share), token=token, url=f"{public_base(request)}/{path}", path=path)


@router.get("")
def list_shares(
    caller: Writer,
    service: TheService,
    run: Annotated[str, Query(max_length=100)] = "",
    sweep: Annotated[str, Query(max_length=100)] = "",
) -> list[ShareView]:
    """The caller's links that still work, newest first. An owner sees everybody's."""
    with service.database.read() as connection:
        found = shares.find(connection, service.owner_fingerprint, _maker(caller), run, sweep)
    return [ShareView(**_fields_of(share)) for share in found]


@router.delete("/{share_id}", status_code=204)
def revoke_share(once: Once, share_id: str, caller: Writer) -> None:
    """Ends the link, and the streams that are open through it."""
    once(shares.revoke, share_id, _maker(caller))
