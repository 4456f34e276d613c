"""The source of a run's outside code, and what it takes to reuse a finished run. Earlier runs are never reused."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("runs", sa.Column("sources", sa.JSON(none_as_null=True)))
    op.execute("UPDATE runs SET sources = '{}'")
    op.add_column("runs", sa.Column("identity", sa.String()))
    for name in ("afresh", "reused"):
        op.add_column("runs", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_index("runs_by_identity", "runs", ["identity", "seed"])
