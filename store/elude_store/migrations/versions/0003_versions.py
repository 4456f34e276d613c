"""Each kind's own version, and what the kinds say of a run.

A worker of an earlier elude knows nothing of these versions. The renamed column stops it from claiming a run.
"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for name in ("problem_version", "learner_version"):
        op.add_column("runs", sa.Column(name, sa.Integer(), nullable=False, server_default="1"))
    op.add_column("runs", sa.Column("description", sa.JSON(none_as_null=True)))
    op.drop_index("runs_by_lapses", "runs")
    op.alter_column("runs", "lapses", new_column_name="expiries")
    op.create_index("runs_by_expiries", "runs", ["expiries"])
    op.execute("DELETE FROM workers")  # they list their kinds with no versions
