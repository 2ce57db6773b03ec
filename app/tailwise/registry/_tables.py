"""The registry's tables. A change here needs a migration, and a new ``REVISION``."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    ForeignKey,
    Integer,
    MetaData,
    String,
    Table,
)

REVISION = "0002"

metadata = MetaData()

# One row. Every writer raises the count first, which queues writers and tells readers to refresh.
changes = Table("changes", metadata, Column("count", BigInteger, nullable=False))

# A deleted model keeps its row, so that a version number never names two different models.
models = Table(
    "models",
    metadata,
    Column("name", String, primary_key=True),
    Column("live", Integer),
    Column("last_version", Integer, nullable=False),
)

versions = Table(
    "versions",
    metadata,
    Column("model", String, ForeignKey("models.name"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("created_at", Double, nullable=False),
    Column("file", String, nullable=False),
    Column("sha256", String, nullable=False),
    Column("summary", JSON, nullable=False),
    Column("card", JSON, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", String, primary_key=True),
    Column("model", String, nullable=False),
    Column("status", String, nullable=False, index=True),
    Column("created_at", Double, nullable=False),
    Column("idempotency_key", String, unique=True),
    Column("fingerprint", String, nullable=False),
    Column("options", JSON, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("interruptions", Integer, nullable=False),
    Column("heartbeat", Double, nullable=False),
    Column("progress", Double, nullable=False),
    Column("stage", String, nullable=False),
    Column("version", Integer),
    Column("error", JSON),
)

# Files on their way into the store or out of it.
loose_files = Table(
    "loose_files",
    metadata,
    Column("key", String, primary_key=True),
    Column("since", Double, nullable=False),
)
