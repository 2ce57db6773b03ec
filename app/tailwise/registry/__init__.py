"""Model versions and fit jobs: rows in a database, and files in a store. Internal."""

from tailwise.registry._breaker import OutageError
from tailwise.registry._copy import copy_registry
from tailwise.registry._database import EMBEDDED_NAME, Database
from tailwise.registry._files import Files, open_files
from tailwise.registry._jobs import Claim, Jobs
from tailwise.registry._ledger import Ledger
from tailwise.registry._versions import Entry, Index, Versions, find

__all__ = [
    "EMBEDDED_NAME",
    "Claim",
    "Database",
    "Entry",
    "Files",
    "Index",
    "Jobs",
    "Ledger",
    "OutageError",
    "Versions",
    "copy_registry",
    "find",
    "open_files",
]
