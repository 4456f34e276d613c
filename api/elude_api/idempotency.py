"""A request with an `Idempotency-Key` acts once, however often it is sent."""

import hashlib
import hmac
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import Depends, Header, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import Connection

from elude_api.access import Writer
from elude_api.addresses import BrowserKeys
from elude_api.service import Service, TheService
from elude_store import idempotency, tokens
from elude_store.errors import Conflict

ABOUT_KEY = "Any text that is new for each action, such as a UUID. A repeat of the request within a day does nothing."


@dataclass(frozen=True)
class Action:
    service: Service
    key: str = ""
    """A hash of the key and of whose it is. Empty if the request has none."""
    request: str = ""
    """A hash of what is asked for."""
    credential: str = field(default="", repr=False)
    """Something that the caller knows and the database does not."""

    def __call__(self, act: Callable[..., Any], *arguments: Any) -> Any:
        """`act(connection, *arguments)` in a transaction or, for a repeat, the JSON that it returned at first."""
        with self.service.database.write() as connection:
            return self._once(connection, act, arguments)

    def delete(self, act: Callable[..., None], *arguments: Any) -> None:
        """For an action that deletes runs. It works on a full disk too."""
        self.service.database.free(lambda connection: self._once(connection, act, arguments))
        self.service.reclaimer.wanted = True

    def _once(self, connection: Connection, act: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        if not self.key:
            return act(connection, *arguments)
        return idempotency.once(connection, self.key, self.request, lambda: act(connection, *arguments))

    def is_repeat(self) -> bool:
        if not self.key:
            return False
        with self.service.database.read() as connection:
            return idempotency.is_used(connection, self.key, self.request)

    def issue(self, act: Callable[[Connection], tuple[tokens.Token, str]]) -> tuple[tokens.Token, str]:
        """For an action that makes a token. Its secret is kept for a repeat in a form that only the caller can read."""
        token = None

        def masked(connection: Connection) -> tuple[str, str]:
            nonlocal token
            token, secret = act(connection)
            return token.id, self._mask(token.id, secret)

        secret = self._mask(*self(masked))
        with self.service.database.read() as connection:
            token = token or tokens.with_secret(connection, secret, self.service.owner_fingerprint)
        if token is None:
            raise Conflict("what this Idempotency-Key made has expired or been revoked; use a new key")
        return token, secret

    def _mask(self, token_id: str, secret: str) -> str:
        """A one-time pad, and so its own inverse."""
        pad = hmac.digest(self.credential.encode(), token_id.encode(), "sha256")
        return bytes(a ^ b for a, b in zip(bytes.fromhex(secret), pad, strict=False)).hex()


async def _action(
    caller: Writer,
    service: TheService,
    request: Request,
    idempotency_key: Annotated[str, Header(max_length=255, description=ABOUT_KEY)] = "",
) -> Action:
    if not idempotency_key:
        return Action(service)
    asked = f"{request.method} {request.scope['path']} {request.query_params}\n".encode() + await request.body()
    key, asked_hash = (
        hashlib.sha256(text).hexdigest() for text in (f"{caller.token_id} {idempotency_key}".encode(), asked)
    )
    proof = BrowserKeys.secret_of(request) if caller.by_cookie else request.headers["authorization"].split()[-1]
    action = Action(service, key, asked_hash, f"{proof} {idempotency_key}")
    if request.method == "DELETE" and await run_in_threadpool(action.is_repeat):
        raise HTTPException(204)  # before the route looks for what is gone
    return action


Once = Annotated[Action, Depends(_action)]
"""Every change goes through it. Declare it before the item that is changed."""
