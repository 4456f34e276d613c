"""Sweeps' tags and search text, runs' names as they sort, and idempotency keys. Ids leave the search text."""

import sqlalchemy as sa
from alembic import op

from elude_store.labels import search_text, sort_name

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "idempotency_keys",
        sa.Column("key", sa.String(), primary_key=True),
        sa.Column("request", sa.String(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("outcome", sa.JSON(none_as_null=True)),
    )
    op.create_index("idempotency_keys_by_age", "idempotency_keys", ["created"])
    op.add_column("runs", sa.Column("sort_name", sa.String()))
    op.add_column("sweeps", sa.Column("search", sa.String()))
    op.add_column("sweeps", sa.Column("tags", sa.JSON(none_as_null=True)))

    connection = op.get_bind()
    names = connection.execute(sa.text("SELECT id, name FROM runs"))
    if rows := [{"id": run.id, "name": sort_name(run.name)} for run in names]:
        change = "UPDATE runs SET sort_name = :name, search = substr(search, length(id) + 2) WHERE id = :id"
        connection.execute(sa.text(change), rows)

    documents = (sa.column(name, sa.JSON) for name in ("spec", "tags"))
    sweeps = sa.table("sweeps", *map(sa.column, ("id", "name", "search")), *documents)
    written = sa.select(sweeps.c.id, sweeps.c.name, sweeps.c.spec["notes"].as_string(), sweeps.c.spec["tags"])
    for sweep_id, name, notes, given in connection.execute(written).all():
        tags = [str(tag).strip() for tag in (given if isinstance(given, list) else [given]) if tag is not None]
        search = search_text([name, notes or ""], tags)
        connection.execute(sa.update(sweeps).where(sweeps.c.id == sweep_id).values(tags=tags, search=search))
