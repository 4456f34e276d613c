"""What is done to every response: headers that protect the reader, and compression where it pays."""

from starlette.datastructures import MutableHeaders
from starlette.middleware.gzip import DEFAULT_EXCLUDED_CONTENT_TYPES, GZipMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from elude.results.files.tabular import MEDIA_TYPES

POLICY = (
    "default-src 'self'",
    # Plotly styles its charts inline, and exports them by way of data and blob addresses.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data: blob:",
    "object-src 'none'",
    "base-uri 'self'",
    "form-action 'self'",
    "frame-ancestors 'none'",
)
PROTECTIVE_HEADERS = {
    "Content-Security-Policy": "; ".join(POLICY),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Robots-Tag": "noindex",
    # No cache may keep an answer to a share link, which has to stop when the link does.
    "Cache-Control": "no-store",
}


class ProtectiveHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in PROTECTIVE_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self.app(scope, receive, protected)


class CompressAcrossNetworks:
    """On loopback, compressing takes longer than sending. Event streams are spared, as it would delay them."""

    def __init__(self, app: ASGIApp) -> None:
        spared = (*DEFAULT_EXCLUDED_CONTENT_TYPES, MEDIA_TYPES["parquet"], "application/octet-stream")
        self.app, self.compressing = app, GZipMiddleware(app, 1400, compresslevel=1, exclude_content_types=spared)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        local = (scope.get("client") or ("::1",))[0] in {"127.0.0.1", "::1"}
        await (self.app if local else self.compressing)(scope, receive, send)
