"""Alembic's entry point. ``Database`` supplies the locked connection and the version table."""

from alembic import context

context.configure(**context.config.attributes, transactional_ddl=True)
context.run_migrations()
