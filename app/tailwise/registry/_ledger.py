"""Keeping files and rows in step, whenever a process dies.

A file is written before its row and deleted after it, so a row always has its file. In between, the
file is listed as loose, and a sweep deletes the files that a kill or an outage left loose. Nothing
else is ever swept: opening a store with the wrong database harms no file.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

import sqlalchemy as sa

from tailwise.contract.errors import TailwiseError, UnavailableError

from ._database import Database
from ._files import Files
from ._tables import loose_files

_GRACE_SECONDS = 6 * 3600


class Ledger:
    """Adds files to a store and deletes them, by way of the list of loose files."""

    def __init__(self, database: Database, files: Files) -> None:
        self._database = database
        self._files = files

    @contextmanager
    def adding(self, key: str, source: BinaryIO) -> Iterator[sa.Connection]:
        """Store a file, and open the transaction that writes its row.

        If that transaction fails, the file is deleted.
        """
        with self._database.connect() as connection:
            self.mark_unreferenced(connection, key)
        try:
            self._files.put(key, source)
            with self._database.write() as connection:
                if not _unlist(connection, key):
                    raise UnavailableError("Storing the file took hours; send it again.")
                yield connection
        except Exception:
            self.discard(key)  # the file is kept if the commit went through after all
            raise

    def mark_unreferenced(self, connection: sa.Connection, key: str) -> None:
        """List a file as loose, in the same transaction that removes any row that needs it."""
        connection.execute(loose_files.insert().values(key=key, since=time.time()))

    def discard(self, key: str) -> None:
        """Delete a file if it is loose, or else leave that to a sweep."""
        with suppress(TailwiseError), self._database.connect() as connection:
            if _unlist(connection, key):
                self._files.delete(key)

    def sweep(self, older_than: float = _GRACE_SECONDS) -> None:
        """Delete the files that have been loose for longer than any upload takes."""
        query = sa.select(loose_files.c.key).where(loose_files.c.since < time.time() - older_than)
        with self._database.connect() as connection:
            keys = connection.scalars(query).all()
        for key in keys:
            self.discard(key)


def _unlist(connection: sa.Connection, key: str) -> bool:
    """Take a file off the list of loose files. If a writer and a sweep race, only one succeeds."""
    return connection.execute(loose_files.delete().where(loose_files.c.key == key)).rowcount > 0
