"""Connections to SQLite that follow the file, should it be removed or restored."""

import sqlite3
from pathlib import Path
from typing import Any

import sqlalchemy as sa

_LOCK_SECONDS = 20


def sqlite_engine(url: sa.URL, **options: Any) -> sa.Engine:
    """An engine. Only its first connection may create the file.

    It has no pool, since a kept connection would go on reading a file that has been replaced.
    """
    address, mode = Path(url.database or "").resolve().as_uri(), "rwc"

    def connect() -> sqlite3.Connection:
        nonlocal mode
        connection = sqlite3.connect(f"{address}?mode={mode}", _LOCK_SECONDS, uri=True)
        mode = "rw"
        # EXTRA also syncs the folder, so a commit outlives a power cut.
        connection.execute("PRAGMA synchronous=EXTRA")
        return connection

    return sa.create_engine("sqlite://", creator=connect, poolclass=sa.NullPool, **options)
