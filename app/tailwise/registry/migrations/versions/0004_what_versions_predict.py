"""Add what each version predicts to its summary, from its card."""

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
        summary |= {"task": card.get("task", "binary"), "positive": card.get("positive")}
        for name, kind in {"target": str, "horizon": int, "aggregate": str}.items():
            value = card["options"].get(name)
            summary[name] = value if type(value) is kind else None
        connection.execute(_versions.update().where(is_own).values(summary=summary))
