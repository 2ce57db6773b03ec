"""Add each version's task, target and positive class to its summary, from its card."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_versions = sa.table(
    "versions",
    sa.column("model"),
    sa.column("version"),
    sa.column("summary", sa.JSON),
    sa.column("card", sa.JSON),
)


def upgrade() -> None:
    connection, columns = op.get_bind(), _versions.c
    for model, version in connection.execute(sa.select(columns.model, columns.version)).all():
        is_own = (columns.model == model) & (columns.version == version)
        query = sa.select(columns.summary, columns.card).where(is_own)
        summary, card = connection.execute(query).one()
        target = card["options"].get("target")
        summary |= {
            "task": card.get("task", "binary"),
            "target": target if isinstance(target, str) else None,
            "positive": card.get("positive"),
        }
        connection.execute(_versions.update().where(is_own).values(summary=summary))
