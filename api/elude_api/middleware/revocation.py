"""Ending the open streams of tokens that were revoked or have expired, on whichever server that happened."""

import asyncio
from contextlib import suppress

from fastapi.concurrency import run_in_threadpool
from sqlalchemy.exc import SQLAlchemyError
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from elude_store import tokens
from elude_store.database import Database

SECONDS_BETWEEN_CHECKS = 0.25
FAREWELL = b'event: end\ndata: {"status":"revoked"}\n\n'


class EndRevokedStreams:
    """Watches every event stream, so no route has to. One query serves all that are open."""

    def __init__(self, app: ASGIApp, database: Database) -> None:
        self.app, self.database = app, database
        self._open: dict[asyncio.Timeout, str] = {}
        self._watcher: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        deadline = asyncio.timeout(None)

        async def watching(message: Message) -> None:
            if message["type"] == "http.response.start":
                streaming = Headers(raw=message["headers"]).get("content-type", "").startswith("text/event-stream")
                if streaming and (caller := scope.get("state", {}).get("caller")) and caller.token_id:
                    self._watch(deadline, caller.token_id)
            elif not message.get("more_body"):
                self._open.pop(deadline, None)
            await send(message)

        try:
            async with deadline:
                await self.app(scope, receive, watching)
        except TimeoutError:
            if not deadline.expired():
                raise
            await send({"type": "http.response.body", "body": FAREWELL})
        finally:
            self._open.pop(deadline, None)

    def _watch(self, deadline: asyncio.Timeout, token_id: str) -> None:
        self._open[deadline] = token_id
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._check_while_any_open())

    async def _check_while_any_open(self) -> None:
        while self._open:
            with suppress(SQLAlchemyError):  # while the database is away, streams have nothing new to give away
                lapsed = await run_in_threadpool(self._lapsed, set(self._open.values()))
                for deadline in [deadline for deadline, token_id in self._open.items() if token_id in lapsed]:
                    del self._open[deadline]
                    deadline.reschedule(0)
            await asyncio.sleep(SECONDS_BETWEEN_CHECKS)

    def _lapsed(self, token_ids: set[str]) -> set[str]:
        with self.database.read() as connection:
            return token_ids - {token.id for token in tokens.with_ids(connection, token_ids)}
