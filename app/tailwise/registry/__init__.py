"""Model versions, fit jobs and traffic: rows in a database, and files in a store. Internal."""

from ._bulk import PAGE_ROWS as PAGE_ROWS
from ._copy import copy_registry as copy_registry
from ._database import EMBEDDED_NAME as EMBEDDED_NAME, Database as Database, timestamp as timestamp
from ._failures import OutageError as OutageError
from ._files import open_files as open_files
from ._index import Entry as Entry, Index as Index
from ._jobs import Claim as Claim, JobQueue as JobQueue
from ._ledger import Ledger as Ledger
from ._traffic import (
    DAY_SECONDS as DAY_SECONDS,
    Batch as Batch,
    Counts as Counts,
    Traffic as Traffic,
)
from ._versions import Versions as Versions
