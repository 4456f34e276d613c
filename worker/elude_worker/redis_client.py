"""Connecting to Redis, with little patience: nothing that it holds is worth waiting for."""

from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs, urlsplit

from redis import ConnectionPool, ReadOnlyError, Redis, RedisError, ResponseError
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from elude.core.errors import EludeError, InputError

QUEUE = "elude"
OLDEST = 6
OPTIONS = (
    *("db", "protocol", "username", "password", "client_name", "health_check_interval", "retry_on_timeout"),
    *("socket_timeout", "socket_connect_timeout", "socket_keepalive"),
)
"""What an address may set, besides `ssl_*` for TLS."""
_DEFAULTS = {
    "socket_timeout": 2,
    "socket_connect_timeout": 2,
    "retry": Retry(NoBackoff(), 0),
    # This drops the connection. After a failover the address leads to the new primary, but only for new ones.
    "retry_on_error": [ReadOnlyError],
}


def settings_of(url: str) -> dict[str, Any]:
    """For a connection, ours or Celery's."""
    given, parts = _parsed(url), urlsplit(url)
    for name in parse_qs(parts.query):
        if name not in OPTIONS and not (name.startswith("ssl_") and parts.scheme == "rediss"):
            known = f"{', '.join(OPTIONS)} and, with rediss://, ssl_*"
            raise InputError(f"ELUDE_BROKER_URL cannot set {name[:40]!r}; it takes {known}")
    return _DEFAULTS | given


def _parsed(url: str) -> dict[str, Any]:
    """The message never quotes `url`, which may hold a password."""
    with suppress(ValueError):
        parts = urlsplit(url)
        numbered = parts.path in {"", "/"} or parts.path[1:].isdecimal()
        if (
            parts.scheme in {"redis", "rediss"}
            and parts.hostname
            and numbered
            and "@" not in parts.query + parts.fragment
        ):
            return parse_url(url)
    raise InputError(
        "ELUDE_BROKER_URL must be redis://:PASSWORD@HOST:PORT/NUMBER, with any of @ : / ? # % in the password "
        "percent-encoded; Redis Cluster, Sentinel and socket files are not supported"
    )


def connect(url: str) -> Redis:
    return Redis.from_pool(ConnectionPool(**settings_of(url)))


def fault_of(client: Redis) -> str | None:
    """Why it takes no messages, if it does not."""
    try:
        # A write that changes nothing. A replica, or a Redis whose memory is full, would still answer a ping.
        client.linsert(QUEUE, "BEFORE", "no such message", "")
    except (RedisError, TypeError) as error:  # the latter for an unknown TLS option in the address
        return _cannot_use(client, error)
    return None


def check(client: Redis) -> None:
    """Refuses a server that cannot be used, now or ever."""
    about: Any = {}
    try:
        with suppress(ResponseError):  # some providers forbid asking
            about = client.info("server")
        if (mode := about.get("redis_mode") or about.get("server_mode")) in {"cluster", "sentinel"}:
            raise ResponseError(f"Redis {mode.title()} is not supported; name a single Redis, or a primary")
        if int(str(about.get("redis_version", OLDEST)).partition(".")[0]) < OLDEST:
            raise ResponseError(f"it is version {about['redis_version']}, and elude needs {OLDEST} or later")
        client.exists(QUEUE, f"{QUEUE}:another")  # a cluster behind a proxy refuses two keys at once
    except (RedisError, TypeError) as error:
        raise EludeError(_cannot_use(client, error)) from None
    if fault := fault_of(client):
        raise EludeError(fault)


def _cannot_use(client: Redis, cause: Exception) -> str:
    address = client.get_connection_kwargs()
    return f"cannot use Redis at {address['host']}:{address.get('port', 6379)}: {cause}"
