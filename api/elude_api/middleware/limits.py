"""The limit on the size of a request's body."""

from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY, RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from elude.core.text_files import MAX_BYTES
from elude_api.errors import refusal


class LimitBodies:
    """Starlette's limit, which a route's `max_body_size` overrides, with a refusal that names it."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = RequestBodyLimitMiddleware(app, MAX_BYTES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = False

        async def explaining(message: Message) -> None:
            nonlocal refused
            if message.get("status") == 413:
                refused, limit = True, scope.get(MAX_BODY_SIZE_SCOPE_KEY, MAX_BYTES) // 2**20
                await refusal(413, f"the body is larger than the limit of {limit:,} MiB")(scope, receive, send)
            elif not refused:
                await send(message)

        await self.app(scope, receive, explaining)
