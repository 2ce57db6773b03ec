"""Keep drift counts, recorded predictions and outcomes, and each model's shadow version."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_KEY = sa.String().with_variant(sa.String(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("models", sa.Column("shadow", sa.Integer))
    op.add_column("models", sa.Column("deleted_at", sa.Double))
    op.create_table(
        "drift_counts",
        sa.Column("model", _KEY, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("day", sa.Integer, primary_key=True),
        sa.Column("writer", _KEY, primary_key=True),
        sa.Column("time", sa.Double, nullable=False, index=True),
        sa.Column("n_rows", sa.BigInteger, nullable=False),
        sa.Column("counts", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "prediction_batches",
        sa.Column("model", _KEY, primary_key=True),
        sa.Column("key", _KEY, primary_key=True),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("time", sa.Double, nullable=False, index=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "predictions",
        sa.Column("model", _KEY, primary_key=True),
        sa.Column("id", _KEY, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("time", sa.Double, nullable=False, index=True),
        sa.Column("outputs", sa.LargeBinary, nullable=False),
        sa.Column("plain_outputs", sa.LargeBinary),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "outcomes",
        sa.Column("model", _KEY, primary_key=True),
        sa.Column("id", _KEY, primary_key=True),
        sa.Column("target", sa.BigInteger, primary_key=True),
        sa.Column("time", sa.Double, nullable=False, index=True),
        sa.Column("label", sa.LargeBinary, nullable=False),
        sqlite_with_rowid=False,
    )
