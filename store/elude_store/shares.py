"""Share links: tokens that can read one run, one sweep or the runs of one comparison."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, delete, exists, insert, or_, select, update
from sqlalchemy.exc import IntegrityError

from elude_store import tokens as token_queries
from elude_store.errors import NotFound
from elude_store.tables import shared_runs, tokens
from elude_store.tokens import Token, valid_under

LINK = "link"


@dataclass(frozen=True)
class Share:
    token: Token
    run_ids: Sequence[str]


def add(
    connection: Connection,
    run_ids: Sequence[str],
    sweep_id: str | None,
    maker: str,
    made_with: str | None,
    owner_fingerprint: str,
    seconds: float | None,
) -> tuple[Token, str]:
    """With no `made_with`, it is made with the server's own token."""
    values = {"role": LINK, "name": maker, "owner_fingerprint": None if made_with else owner_fingerprint}
    try:
        token, secret = token_queries.issue(
            connection, seconds, made_with, sweep_id=sweep_id, run_count=len(run_ids), **values
        )
        if run_ids:
            rows = [{"token_id": token.id, "run_id": run_id, "position": place} for place, run_id in enumerate(run_ids)]
            connection.execute(insert(shared_runs), rows)
    except IntegrityError:
        raise NotFound("what you asked to share has just been deleted") from None
    return token, secret


def adopt(connection: Connection, owner_fingerprint: str) -> None:
    """Schema 0002 did not record which owner's token made a link. It is taken to be that of the first server since."""
    unclaimed = [tokens.c.role == LINK, tokens.c.made_with.is_(None), tokens.c.owner_fingerprint.is_(None)]
    connection.execute(update(tokens).where(*unclaimed).values(owner_fingerprint=owner_fingerprint))


def runs_of(connection: Connection, token_id: str) -> Sequence[str]:
    query = select(shared_runs.c.run_id).where(shared_runs.c.token_id == token_id)
    return connection.scalars(query.order_by(shared_runs.c.position)).all()


def find(
    connection: Connection, owner_fingerprint: str, maker: str | None, run_id: str = "", sweep_id: str = ""
) -> list[Share]:
    """The links that still open something, newest first."""
    own_runs = exists().where(shared_runs.c.token_id == tokens.c.id)
    query = select(tokens).where(valid_under(owner_fingerprint), or_(tokens.c.sweep_id.is_not(None), own_runs))
    if maker is not None:
        query = query.where(tokens.c.name == maker)
    if run_id:
        query = query.where(own_runs.where(shared_runs.c.run_id == run_id.replace("\0", "")))
    if sweep_id:
        query = query.where(tokens.c.sweep_id == sweep_id.replace("\0", ""))
    found = connection.execute(query.order_by(tokens.c.created.desc())).all()
    return [Share(token, runs_of(connection, token.id)) for token in found]


def revoke(connection: Connection, share_id: str, maker: str | None) -> None:
    """Revokes anybody's link, or only one of `maker`'s."""
    wanted = [tokens.c.id == share_id.replace("\0", ""), tokens.c.role == LINK]
    if not connection.execute(delete(tokens).where(*wanted, *([tokens.c.name == maker] if maker else []))).rowcount:
        raise NotFound(f"{'you have' if maker else 'there is'} no share {share_id[:40]!r}")
