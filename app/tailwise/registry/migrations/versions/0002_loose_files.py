"""List the files that no row needs, so that those left by a kill can be swept."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "loose_files",
        sa.Column("key", sa.String, primary_key=True),
        sa.Column("since", sa.Double, nullable=False),
    )
