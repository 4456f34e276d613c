"""Links end with the token that made them, and know how many runs they were made for."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

MAKERS_END = "(SELECT maker.expires FROM tokens AS maker WHERE maker.id = tokens.made_with)"


def upgrade() -> None:
    op.add_column("tokens", sa.Column("owner_fingerprint", sa.String()))
    op.add_column("tokens", sa.Column("run_count", sa.Integer()))
    op.execute(f"UPDATE tokens SET expires = {MAKERS_END} WHERE expires IS NULL OR expires > {MAKERS_END}")
