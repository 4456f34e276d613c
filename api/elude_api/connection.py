"""Finding a server and calling it. Refusals come back as the errors that the server raised."""

import json
import os
import re
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self
from urllib.parse import parse_qs, unquote, urlsplit
from uuid import uuid4

import httpx

from elude.core.errors import EludeError, Fault, InputError, SpecError
from elude_api.items import run_path
from elude_store.folder import DEFAULT_PORT, LOOPBACK, DataFolder

_SHARE_LINK = re.compile(r"(.*)/s/([0-9a-f]{48})(/.*)?")
_ID = r"\b[a-fs][0-9a-f]{11}\b"
_PAGE = re.compile(f"/(runs|sweeps)/{_ID}$")
_AWAY = {502, 503, 504}
"""The server's database is away, or a proxy has lost the server."""
RETRY_PAUSES = (0.1, 0.5, 1, 2, 4, 8)
"""Seconds before each repeat of a change whose answer was lost. They outlast a server's restart."""
BUSY_SECONDS = 120
"""How long it goes on asking a server that answers with `Retry-After`."""
Json = dict[str, Any]


class Connection:
    """By default it finds server and token as the command line does: `ELUDE_URL`, `ELUDE_TOKEN`, the data folder.

    A share link serves as both, and so does the link that `elude serve` prints.
    """

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        folder = DataFolder()
        own_url = next(iter(folder.addresses() or folder.addresses(running=False)), f"http://127.0.0.1:{DEFAULT_PORT}")
        try:
            self.url, linked_token = _split(url or os.environ.get("ELUDE_URL") or own_url)
            token = linked_token or token or os.environ.get("ELUDE_TOKEN")
            self.is_local = local = urlsplit(self.url).hostname in LOOPBACK
            self._http = httpx.Client(
                base_url=self.url,
                headers={"Authorization": f"Bearer {token.strip()}"} if token else {},
                auth=None if token else _OwnersToken(folder, self.url),
                timeout=httpx.Timeout(120, connect=5),
                trust_env=not local,
                verify=self.url.lower().startswith("https"),  # loading certificates takes longer than a request
            )
        except (ValueError, httpx.InvalidURL) as error:
            raise InputError(f"check ELUDE_URL, ELUDE_TOKEN and any proxy setting: {error}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    @contextmanager
    def open(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        """A successful response whose body is still to be read. A refusal is raised in the server's words."""
        give_up = time.monotonic() + BUSY_SECONDS
        try:
            while True:
                with self._http.stream(method, path, **options) as response:
                    if response.is_success:
                        yield response
                        return
                    response.read()
                pause = response.headers.get("retry-after", "")
                busy = response.status_code in {429, 503} and pause.isdecimal() and _can_be_repeated(options)
                if not busy or time.monotonic() + int(pause) > give_up:
                    raise _refusal(response, self.url)
                time.sleep(max(1, int(pause)))
        except httpx.TransportError as error:
            hint = "start one with 'elude serve', or set ELUDE_URL"
            kind = Unreachable if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) else _AnswerLost
            raise kind(f"no answer from a server at {self.url} ({error}); {hint}") from None

    def call(self, method: str, path: str, **options: Any) -> Any:
        """The JSON answer of any endpoint. `options` are httpx's. A change is repeated safely if its answer is lost."""
        if method.upper() == "GET" or not _can_be_repeated(options):
            return self._answer(method, path, options)
        options["headers"] = httpx.Headers(options.get("headers"))
        options["headers"].setdefault("Idempotency-Key", str(uuid4()))
        worth_repeating: type[Unreachable] = _AnswerLost
        for pause in RETRY_PAUSES:
            with suppress(worth_repeating):
                return self._answer(method, path, options)
            worth_repeating = Unreachable
            time.sleep(pause)
        return self._answer(method, path, options)

    def _answer(self, method: str, path: str, options: Json) -> Any:
        with self.open(method, path, **options) as response:
            body = response.read()
        try:
            return json.loads(body) if body else None
        except ValueError:
            raise _not_elude(self.url, "something other than JSON") from None

    def download(self, path: str, **query: Any) -> Iterator[bytes]:
        """The answer of any endpoint, piece by piece."""
        with self.open("GET", path, params=query) as response:
            yield from response.iter_bytes()

    def follow(self, run_id: str, columns: str = "iteration", after: int = 0) -> Iterator[Json]:
        """The run's `update` messages until it ends."""
        with self.open("GET", f"{run_path(run_id)}/stream", params={"columns": columns, "after": after}) as response:
            for line in response.iter_lines():
                if line == "event: end":
                    return
                if line.startswith("data: "):
                    yield json.loads(line.removeprefix("data: "))
        raise Unreachable(f"the server at {self.url} stopped; run {run_id} carries on when it is back")


class Unreachable(EludeError):
    """The server did not answer, or cannot reach its database."""


class _AnswerLost(Unreachable):
    """The request may have arrived."""


class _OwnersToken(httpx.Auth):
    """The token on disk goes only to a server that runs on its folder. A port may be a tunnel, or another user's."""

    def __init__(self, folder: DataFolder, url: str) -> None:
        there = urlsplit(url)
        self._folder, self._url, self._local_port = folder, url, there.port if there.hostname in LOOPBACK else None

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        signed = self._sign(request)
        response = yield request
        # A server that is starting takes requests a moment before it is announced.
        if not signed and response.status_code == 401 and self._sign(request):
            yield request

    def _sign(self, request: httpx.Request) -> bool:
        running = self._folder.addresses()
        is_own = self._url in running or self._local_port in [urlsplit(address).port for address in running]
        if signed := is_own and self._folder.token_file.exists():
            request.headers["Authorization"] = f"Bearer {self._folder.token()}"
        return signed


def _can_be_repeated(options: Json) -> bool:
    return isinstance(options.get("content", b""), str | bytes)  # a stream is used up


def _split(address: str) -> tuple[str, str | None]:
    """The server's address in a pasted link, and the token in it."""
    parts = urlsplit(address.strip() if "://" in address else f"http://{address.strip()}")
    url = f"{parts.scheme}://{parts.netloc}{parts.path}".rstrip("/")
    if link := _SHARE_LINK.fullmatch(url):
        return link[1], link[2]
    return _PAGE.sub("", url), parse_qs(parts.query).get("token", [None])[0]


def items_of_link(address: str) -> list[str]:
    """The ids that a share link opens; none if it is no share link."""
    link = _SHARE_LINK.fullmatch(address.strip())
    return re.findall(_ID, unquote(link[3] or "")) if link else []


def _not_elude(url: str, answer: str) -> EludeError:
    return EludeError(f"{url} answered with {answer}; set ELUDE_URL to elude's address, with its path prefix if any")


def _refusal(response: httpx.Response, url: str) -> EludeError:
    if response.has_redirect_location:
        return _not_elude(url, f"a redirect to {response.headers['location'][:200]}")
    try:
        body = response.json()
        detail, faults = body["detail"], body.get("errors")
    except (ValueError, KeyError, TypeError):
        detail, faults = f"the server answered {response.status_code} {response.reason_phrase}", None
    if response.status_code == 404 and faults is None and "Not Found" in str(detail):
        return _not_elude(url, "404 Not Found")
    if response.status_code in _AWAY:
        return (Unreachable if response.status_code == 503 else _AnswerLost)(detail)
    if faults:
        return SpecError(*(Fault(**fault) for fault in faults))
    if response.status_code == 401:
        sent = "Authorization" in response.request.headers
        cause = "refused the token, which is wrong, expired or revoked" if sent else "needs a token"
        return EludeError(
            f"the server {cause}; set ELUDE_TOKEN to yours, or to what 'elude token' prints on the server"
        )
    return (InputError if response.status_code in {404, 409, 413, 422} else EludeError)(detail)
