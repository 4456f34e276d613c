"""Share links: tokens that can read one run, one sweep or the runs of one comparison."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, delete, exists, insert, or_, select

from elude_store import tokens as token_queries
from elude_store.errors import NotFound
from elude_store.tables import shared_runs, tokens
from elude_store.tokens import VALID, Token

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
    seconds: float | None,
) -> tuple[Share, str]:
    token, secret = token_queries.issue(
        connection, seconds, role=LINK, name=maker, made_with=made_with, sweep_id=sweep_id
    )
    if run_ids:
        rows = [{"token_id": token.id, "run_id": run_id, "position": place} for place, run_id in enumerate(run_ids)]
        connection.execute(insert(shared_runs), rows)
    return Share(token, run_ids), secret


def runs_of(connection: Connection, token_id: str) -> Sequence[str]:
    query = select(shared_runs.c.run_id).where(shared_runs.c.token_id == token_id)
    return connection.scalars(query.order_by(shared_runs.c.position)).all()


def find(connection: Connection, maker: str | None, run_id: str = "", sweep_id: str = "") -> list[Share]:
    """The links that still open something, newest first."""
    own_runs = exists().where(shared_runs.c.token_id == tokens.c.id)
    query = select(tokens).where(VALID, or_(tokens.c.sweep_id.is_not(None), own_runs))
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
