"""Responses of any length, made only as fast as their client reads them."""

import time
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

import anyio
from fastapi import HTTPException, Request, Response
from starlette.types import Receive, Scope, Send

from elude_api.jobs import admission

THREADS = 2
"""More would only take the interpreter lock from other requests."""
STEP_SECONDS = 0.05
MESSAGE_BYTES = 256 * 1024
STALL_SECONDS = 60.0
"""A client that takes no message for so long loses its place."""
SMALL_BYTES = 2**20


class Download(Response):
    """`pieces` must do its work as it is iterated. An empty piece is a point at which long work can be stopped."""

    def __init__(self, pieces: Iterable[bytes], media_type: str, headers: Mapping[str, str] | None = None) -> None:
        self._pieces, self._started = iter(pieces), False
        self.status_code, self.media_type, self.background = 200, media_type, None
        self.init_headers(headers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._send_pieces(Request(scope, receive), send)
        except HTTPException:
            if not self._started:
                raise
            return  # Left unfinished, so that the server drops the connection and no client takes it for whole.
        await self._send(send, b"", more=False)

    async def _send_pieces(self, request: Request, send: Send) -> None:
        stalled = admission.refusal(503, "the download took too long")
        async with admission.admitted(request, admission.DOWNLOADS) as job:
            end, more = time.monotonic() + admission.DOWNLOADS.seconds, True
            while more:
                body, more = await anyio.to_thread.run_sync(self._step, limiter=request.app.state.download_threads)
                for start in range(0, len(body), MESSAGE_BYTES):
                    job.allow(min(STALL_SECONDS, end - time.monotonic()), stalled)
                    await self._send(send, body[start : start + MESSAGE_BYTES], more=True)
                job.allow(end - time.monotonic(), stalled)

    def _step(self) -> tuple[bytes, bool]:
        return _take(self._pieces, SMALL_BYTES, STEP_SECONDS)

    async def _send(self, send: Send, body: bytes, more: bool) -> None:
        """The status waits for the first bytes, so that a refusal can be sent until then."""
        if not self._started:
            self._started = True
            await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        await send({"type": "http.response.body", "body": body, "more_body": more})


def _take(pieces: Iterator[bytes], size: int, seconds: float) -> tuple[bytes, bool]:
    """The next pieces, up to about this size or time, and whether there may be more."""
    taken, end = [], time.monotonic() + seconds
    for piece in pieces:
        taken.append(piece)
        if (size := size - len(piece)) <= 0 or time.monotonic() > end:
            return b"".join(taken), True
    return b"".join(taken), False


def json_of_any_length(pieces: Iterable[bytes], headers: Mapping[str, str] | None = None) -> Response:
    """A short answer is given at once. Only a long one counts as a download."""
    first, more = _take(rest := iter(pieces), SMALL_BYTES, float("inf"))
    if more:
        return Download(chain([first], rest), "application/json", headers)
    return Response(first, headers=headers, media_type="application/json")


def json_list(parts: Iterable[bytes]) -> Iterator[bytes]:
    """Each part is some of the list's items, with commas between them."""
    yield b"["
    for number, part in enumerate(filter(None, parts)):
        yield b"," + part if number else part
    yield b"]"
