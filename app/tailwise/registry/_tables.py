"""The registry's tables. A change here needs a migration, and a new ``REVISION``."""

import sqlalchemy as sa

REVISION = "0004"

metadata = sa.MetaData()

# Compared byte by byte, as SQLite and Python do, which is also quicker than by a locale's rules.
_KEY = sa.String().with_variant(sa.String(collation="C"), "postgresql")

# This table has one row. Every writer raises the count first, which queues writers and tells
# readers to refresh.
changes = sa.Table("changes", metadata, sa.Column("count", sa.BigInteger, nullable=False))

# A deleted model keeps its row, so that a version number never names two different models.
# It has `deleted_at` until the rows of its traffic have been swept.
models = sa.Table(
    "models",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("live", sa.Integer),
    sa.Column("last_version", sa.Integer, nullable=False),
    sa.Column("shadow", sa.Integer),
    sa.Column("deleted_at", sa.Double),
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

# Each process overwrites its own running total for a day, so a write may safely be repeated.
drift_counts = sa.Table(
    "drift_counts",
    metadata,
    sa.Column("model", _KEY, primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True),
    sa.Column("day", sa.Integer, primary_key=True),
    sa.Column("writer", _KEY, primary_key=True),
    sa.Column("time", sa.Double, nullable=False, index=True),
    sa.Column("n_rows", sa.BigInteger, nullable=False),
    sa.Column("counts", sa.LargeBinary, nullable=False),
)

# Predictions are scored faster than a database takes rows, so they are first stored in batches.
prediction_batches = sa.Table(
    "prediction_batches",
    metadata,
    sa.Column("model", _KEY, primary_key=True),
    sa.Column("key", _KEY, primary_key=True),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("time", sa.Double, nullable=False, index=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

# A row has the bulk model's outputs as well if and only if its region is the extreme one.
# SQLite keeps this table and the next in the order of their ids, which is how they are joined.
predictions = sa.Table(
    "predictions",
    metadata,
    sa.Column("model", _KEY, primary_key=True),
    sa.Column("id", _KEY, primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True),
    sa.Column("time", sa.Double, nullable=False, index=True),
    sa.Column("outputs", sa.LargeBinary, nullable=False),
    sa.Column("plain_outputs", sa.LargeBinary),
    sqlite_with_rowid=False,
)

# Versions of one model may predict different things. `target` tells which, or is 0 if unknown.
outcomes = sa.Table(
    "outcomes",
    metadata,
    sa.Column("model", _KEY, primary_key=True),
    sa.Column("id", _KEY, primary_key=True),
    sa.Column("target", sa.BigInteger, primary_key=True),
    sa.Column("time", sa.Double, nullable=False, index=True),
    sa.Column("label", sa.LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

TRAFFIC = drift_counts, prediction_batches, predictions, outcomes
