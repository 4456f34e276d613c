"""Tokens, of which only hashes are kept. A share link is a token too, with the role `link`."""

import hashlib
import secrets
from collections.abc import Collection, Sequence
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, and_, delete, not_, or_, select
from sqlalchemy.exc import IntegrityError

from elude_store.database import inserted, now
from elude_store.errors import Conflict, NotFound
from elude_store.runs import new_id
from elude_store.tables import tokens

Token = Row[Any]
Role = Literal["owner", "member", "viewer"]

OWNER_NAME = "owner"
"""The name that goes with the server's own token."""
VALID = or_(tokens.c.expires.is_(None), tokens.c.expires > now())


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def fingerprint(owner_token: str) -> str:
    """What stands for a server's own token in the database. A person may have chosen it, so this hash is slow."""
    return hashlib.scrypt(owner_token.encode(), salt=b"elude", n=2**13, r=8, p=1, dklen=24).hex()


def valid_under(owner_fingerprint: str) -> ColumnElement[bool]:
    """A link that a server's own token made works where that token does: on the servers that have it now."""
    return and_(VALID, or_(tokens.c.owner_fingerprint.is_(None), tokens.c.owner_fingerprint == owner_fingerprint))


def issue(connection: Connection, seconds: float | None, made_with: str | None, **values: Any) -> tuple[Token, str]:
    """A new token's row, and the secret, which cannot be had again. It lasts no longer than the token `made_with`."""
    connection.execute(delete(tokens).where(not_(VALID)))
    created = connection.execute(select(now())).scalar_one()
    ends = [seconds and created + seconds]
    if made_with:
        query = select(tokens.c.expires).where(tokens.c.id == made_with).with_for_update(read=True)
        if (maker := connection.execute(query).first()) is None:
            raise NotFound("your token has just expired or been revoked")
        ends.append(maker.expires)
    secret = secrets.token_hex(24)
    times = {"created": created, "expires": min(filter(None, ends), default=None)}
    values |= times | {"id": new_id(), "hash": _hash(secret), "made_with": made_with}
    return inserted(connection, tokens, values), secret


def add(
    connection: Connection, name: str, role: Role, seconds: float | None, made_with: str | None = None
) -> tuple[Token, str]:
    if name.casefold() == OWNER_NAME:
        raise Conflict(f"the name '{OWNER_NAME}' belongs to the server's own token; choose another")
    try:
        return issue(connection, seconds, made_with, name=name, key=name.casefold(), role=role)
    except IntegrityError:
        raise Conflict(f"there is a token for {name!r} already; revoke it first, or choose another name") from None


def _valid(connection: Connection, *conditions: ColumnElement[bool]) -> Sequence[Token]:
    return connection.execute(select(tokens).where(VALID, *conditions).order_by(tokens.c.key)).all()


def with_secret(connection: Connection, secret: str, owner_fingerprint: str) -> Token | None:
    query = select(tokens).where(valid_under(owner_fingerprint), tokens.c.hash == _hash(secret))
    return connection.execute(query).first()


def with_ids(connection: Connection, ids: Collection[str]) -> Sequence[Token]:
    """Those of them that are neither revoked nor expired."""
    return _valid(connection, tokens.c.id.in_(ids))


def named(connection: Connection) -> Sequence[Token]:
    return _valid(connection, tokens.c.key.is_not(None))


def revoke(connection: Connection, token_id: str) -> None:
    wanted = [tokens.c.id == token_id.replace("\0", ""), tokens.c.key.is_not(None)]
    if not connection.execute(delete(tokens).where(*wanted)).rowcount:
        raise NotFound(f"there is no token {token_id[:40]!r}")
