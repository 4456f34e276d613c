"""Connecting to Redis, with little patience: nothing that it holds is worth waiting for."""

from contextlib import suppress
from urllib.parse import urlsplit

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from elude.core.errors import InputError

TIMEOUTS = {"socket_timeout": 2, "socket_connect_timeout": 2}


def connect(url: str) -> Redis:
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
            return Redis.from_url(url, retry=Retry(NoBackoff(), 0), **TIMEOUTS)
    raise InputError(
        "ELUDE_BROKER_URL must be redis://:PASSWORD@HOST:PORT/NUMBER, with any of @ : / ? # % in the password "
        "percent-encoded"
    )


def fault_of(client: Redis) -> str | None:
    """Why it does not answer, if it does not."""
    try:
        client.ping()
    except (RedisError, TypeError) as error:  # the latter for an unknown option in the address
        address = client.get_connection_kwargs()
        return f"cannot use Redis at {address['host']}:{address.get('port', 6379)}: {error}"
    return None
