"""Model versions and fit jobs: rows in a database, and files in a store. Internal."""

from ._breaker import OutageError
from ._copy import copy_registry
from ._database import EMBEDDED_NAME, Database
from ._files import Files, open_files
from ._jobs import Claim, JobQueue
from ._ledger import Ledger
from ._versions import Entry, Index, Versions, find

__all__ = [
    "EMBEDDED_NAME",
    "Claim",
    "Database",
    "Entry",
    "Files",
    "Index",
    "JobQueue",
    "Ledger",
    "OutageError",
    "Versions",
    "copy_registry",
    "find",
    "open_files",
]
