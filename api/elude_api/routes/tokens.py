"""Named tokens, for a lab that shares one server."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, StringConstraints, field_validator

from elude.core.settings import Settings, Text
from elude.core.validation import validate
from elude_api.access import Owner, Reader
from elude_api.bodies import Body, Duration, documented_body
from elude_api.idempotency import Once
from elude_api.service import TheService
from elude_api.views.times import moment
from elude_store import tokens

router = APIRouter(prefix="/api", tags=["access"])


class NewToken(Settings):
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100), Text]
    """Shown on the runs that are submitted with it."""
    role: tokens.Role = "member"
    expires_in: Duration = None
    """Seconds until it stops working; never, if absent. It ends no later than a named token that makes it."""

    @field_validator("name")
    @classmethod
    def _visible(cls, name: str) -> str:
        if not name.isprintable():
            raise ValueError("a name cannot hold control or invisible characters")
        return name


class Account(BaseModel):
    name: str
    role: str


class TokenView(Account):
    id: str
    created: datetime
    expires: datetime | None


class NewTokenView(TokenView):
    token: str


def _fields_of(row: tokens.Token) -> dict[str, Any]:
    times = {"created": moment(row.created), "expires": moment(row.expires)}
    return {"id": row.id, "name": row.name, "role": row.role} | times


@router.get("/me")
def get_account(caller: Reader) -> Account:
    """Whose token this is."""
    return Account(name=caller.name, role=caller.role)


@router.post("/tokens", status_code=201, openapi_extra=documented_body(NewToken.model_json_schema()))
def create_token(caller: Owner, once: Once, body: Body) -> NewTokenView:
    """A token for one person. Only its hash is stored, so it is given only this once."""
    wanted = validate(NewToken, body.data)
    details = wanted.name, wanted.role, wanted.expires_in, caller.token_id
    row, secret = once.issue(lambda connection: tokens.add(connection, *details))
    return NewTokenView(**_fields_of(row), token=secret)


@router.get("/tokens")
def list_tokens(_: Owner, service: TheService) -> list[TokenView]:
    """The named tokens that still work."""
    with service.database.read() as connection:
        return [TokenView(**_fields_of(row)) for row in tokens.named(connection)]


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(token_id: str, _: Owner, once: Once) -> None:
    """Ends the token with its sign-ins, open streams, share links and the tokens that it made. Its runs stay."""
    once(tokens.revoke, token_id)
