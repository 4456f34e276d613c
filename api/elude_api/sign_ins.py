"""The cookie that keeps a browser signed in.

Browsers send a cookie to every port of a host, but only for paths under its own. So it is confined to `/b/KEY`, with a
random key that no other server can ask for. Pages keep the key in `localStorage`, which belongs to one port.
"""

import hashlib
import hmac
import time
from functools import partial
from urllib.parse import urlsplit

from fastapi import HTTPException, Request, Response

from elude_api.addresses import BrowserKeys, public_base
from elude_api.service import Service

SIGN_IN_SECONDS = 30 * 24 * 3600
HINT = "elude-signed-in"
"""A cookie for all paths, which proves nothing. It says that the browser probably has a key."""


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def _signature(service: Service, key: str, claim: str) -> str:
    text = f"{key}/{claim}".encode(errors="replace")
    return hmac.new(service.owner_token.encode(), text, hashlib.sha256).hexdigest()


def _cookie_name(key: str) -> str:
    # Another port could shadow a cookie whose name it knows.
    return f"elude-{key}"


def _key_of(request: Request) -> str:
    if (key := BrowserKeys.secret_of(request)) is None:
        raise HTTPException(404, "sign in and out on a page, or sign in by the link that 'elude serve' prints")
    return key


def sign_in(service: Service, request: Request, response: Response, token_id: str | None) -> None:
    """Sets the cookie, which holds no token: only a signed claim, which expires. `request` is for `/b/KEY/NAME`."""
    key = _key_of(request)
    claim, base = f"{token_id or ''}.{int(time.time()) + SIGN_IN_SECONDS}", urlsplit(public_base(request))
    keep = partial(response.set_cookie, max_age=SIGN_IN_SECONDS, secure=base.scheme == "https", httponly=True)
    # Given no path, a browser takes the request's folder, which is right even under a prefix that no proxy told of.
    keep(_cookie_name(key), f"{claim}.{_signature(service, key, claim)}", path=None)
    keep(HINT, "yes", path=base.path or "/")


def sign_out(request: Request, response: Response) -> None:
    """Has the browser drop the cookie. The hint stays, since servers on other ports share it."""
    response.set_cookie(_cookie_name(_key_of(request)), max_age=0, path=None, httponly=True)


def signed_in_as(service: Service, request: Request) -> str | None:
    """The id of the token with which the browser signed in, if it did. That of the server's own token is empty."""
    if (key := BrowserKeys.secret_of(request)) is None:
        return None
    claim, _, signature = request.cookies.get(_cookie_name(key), "").rpartition(".")
    token_id, _, expires = claim.partition(".")
    if not same(signature, _signature(service, key, claim)) or int(expires) < time.time():
        return None
    if not _may_use_cookie(request):
        raise HTTPException(403, "a request from another site cannot use this sign-in")
    return token_id


def _may_use_cookie(request: Request) -> bool:
    """Other pages may link here and no more. SameSite is not enough, as it counts another port as the same site."""
    headers, reading = request.headers, request.method in {"GET", "HEAD"}
    if site := headers.get("sec-fetch-site"):
        return site == "same-origin" or (reading and headers.get("sec-fetch-mode") == "navigate")
    # Browsers send that header only over HTTPS or to loopback.
    return reading or headers.get("origin", "").partition("://")[2] == urlsplit(public_base(request)).netloc
