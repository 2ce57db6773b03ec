"""Model versions and fit jobs: rows in a database, and files in a store. Internal."""

from tailwise.registry._database import Database
from tailwise.registry._files import Files, open_files
from tailwise.registry._jobs import Claim, Jobs
from tailwise.registry._versions import Entry, Index, Versions, find

__all__ = ["Claim", "Database", "Entry", "Files", "Index", "Jobs", "Versions", "find", "open_files"]
