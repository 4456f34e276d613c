"""Ending the streams, downloads and uploads of tokens that expired or were revoked, on whichever server."""

import asyncio
from contextlib import suppress

from fastapi.concurrency import run_in_threadpool
from sqlalchemy.exc import SQLAlchemyError
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from elude_api.errors import refusal
from elude_store import tokens
from elude_store.database import Database

SECONDS_BETWEEN_CHECKS = 0.25
FAREWELL = b'event: end\ndata: {"status":"revoked"}\n\n'


class EndRevokedStreams:
    """Watches every body that travels in pieces, in either direction, so no route has to. One query serves all."""

    def __init__(self, app: ASGIApp, database: Database) -> None:
        self.app, self.database = app, database
        self._open: dict[asyncio.Timeout, str] = {}
        self._watcher: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        deadline = asyncio.timeout(None)
        answer: Headers | None = None

        def watch(under_way: bool) -> None:
            if under_way and (caller := scope.get("state", {}).get("caller")) and caller.token_id:
                self._watch(deadline, caller.token_id)
            else:
                self._open.pop(deadline, None)

        async def receiving() -> Message:
            if answer is None:
                watch(True)
            message = await receive()
            if answer is None:
                watch(False)
            return message

        async def sending(message: Message) -> None:
            nonlocal answer
            if message["type"] == "http.response.start":
                answer = Headers(raw=message["headers"])
            else:
                watch(message.get("more_body", False))
            await send(message)

        try:
            async with deadline:
                await self.app(scope, receiving, sending)
        except TimeoutError:
            if not deadline.expired():
                raise
            # A download is left unfinished, so that the server drops the connection and no client takes it for whole.
            if answer is None:
                await refusal(401, "your token has just expired or been revoked")(scope, receive, send)
            elif answer.get("content-type", "").startswith("text/event-stream"):
                await send({"type": "http.response.body", "body": FAREWELL})
        finally:
            self._open.pop(deadline, None)

    def _watch(self, deadline: asyncio.Timeout, token_id: str) -> None:
        if deadline.when() is None:  # or it is being ended already
            self._open[deadline] = token_id
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._check_while_any_open())

    async def _check_while_any_open(self) -> None:
        while self._open:
            await asyncio.sleep(SECONDS_BETWEEN_CHECKS)
            with suppress(SQLAlchemyError):  # while the database is away, streams have nothing new to give away
                expired = await run_in_threadpool(self._expired, set(self._open.values()))
                for deadline in [deadline for deadline, token_id in self._open.items() if token_id in expired]:
                    del self._open[deadline]
                    deadline.reschedule(0)

    def _expired(self, token_ids: set[str]) -> set[str]:
        with self.database.read() as connection:
            return token_ids - {token.id for token in tokens.with_ids(connection, token_ids)}
