"""The server's address as its callers know it, and the secrets that may lead a path.

A share link is `/s/TOKEN` followed by an ordinary path. Pages use relative addresses, so everything that a shared page
asks for carries the token too. No cookie is set, and so a link disturbs neither a sign-in nor another link.

A signed-in browser asks for `/b/KEY` followed by an ordinary path; `sign_ins` says why.
"""

import re
import secrets
from urllib.parse import quote

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send


def public_base(request: Request) -> str:
    """With no slash at its end. A caller who forges these headers misleads only themselves."""

    def forwarded(name: str) -> str:
        return request.headers.get(f"x-forwarded-{name}", "").partition(",")[0].strip()

    scheme = "https" if forwarded("proto") == "https" else request.scope["scheme"]
    host = quote(forwarded("host") or request.headers.get("host", ""), safe=":[]")
    return f"{scheme}://{host}/{quote(forwarded('prefix').strip('/'), safe='/%')}".rstrip("/")


class _LeadingSecret:
    """Takes a secret off the front of the path, before any route or log sees it."""

    pattern: re.Pattern[str]

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if found := self.pattern.fullmatch(scope.get("path", "")):
            path = found[2] or "/"
            scope.update({"path": path, "raw_path": quote(path).encode(), type(self).__name__: found[1]})
        await self.app(scope, receive, send)

    @classmethod
    def secret_of(cls, request: Request) -> str | None:
        return request.scope.get(cls.__name__)


class ShareLinks(_LeadingSecret):
    pattern = re.compile(r"/s/([^/]+)(/.*)?", re.DOTALL)


class BrowserKeys(_LeadingSecret):
    pattern = re.compile(r"/b/([0-9a-f]{32})(/.*)", re.DOTALL)


def link_path(token: str, page: str) -> str:
    return f"s/{token}/{page}"


def new_key() -> str:
    return secrets.token_hex(16)
