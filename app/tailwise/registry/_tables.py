"""The registry's tables. A change here needs a migration, and a new ``REVISION``."""

import sqlalchemy as sa

REVISION = "0002"

metadata = sa.MetaData()

# This table has one row. Every writer raises the count first, which queues writers and tells
# readers to refresh.
changes = sa.Table("changes", metadata, sa.Column("count", sa.BigInteger, nullable=False))

# A deleted model keeps its row, so that a version number never names two different models.
models = sa.Table(
    "models",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("live", sa.Integer),
    sa.Column("last_version", sa.Integer, nullable=False),
)

versions = sa.Table(
    "versions",
    metadata,
    sa.Column("model", sa.String, sa.ForeignKey("models.name"), primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("file", sa.String, nullable=False),
    sa.Column("sha256", sa.String, nullable=False),
    sa.Column("summary", sa.JSON, nullable=False),
    sa.Column("card", sa.JSON, nullable=False),
)

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("model", sa.String, nullable=False),
    sa.Column("status", sa.String, nullable=False, index=True),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("idempotency_key", sa.String, unique=True),
    sa.Column("fingerprint", sa.String, nullable=False),
    sa.Column("options", sa.JSON, nullable=False),
    sa.Column("attempt", sa.Integer, nullable=False),
    sa.Column("interruptions", sa.Integer, nullable=False),
    sa.Column("heartbeat", sa.Double, nullable=False),
    sa.Column("progress", sa.Double, nullable=False),
    sa.Column("stage", sa.String, nullable=False),
    sa.Column("version", sa.Integer),
    sa.Column("error", sa.JSON),
)

# Files on their way into the store or out of it.
loose_files = sa.Table(
    "loose_files",
    metadata,
    sa.Column("key", sa.String, primary_key=True),
    sa.Column("since", sa.Double, nullable=False),
)
