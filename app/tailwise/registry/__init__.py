"""Model versions and fit jobs: rows in a database, and files in a store. Internal."""

from ._copy import copy_registry as copy_registry
from ._database import EMBEDDED_NAME as EMBEDDED_NAME, Database as Database
from ._failures import OutageError as OutageError
from ._files import open_files as open_files
from ._index import Entry as Entry, Index as Index
from ._jobs import Claim as Claim, JobQueue as JobQueue
from ._ledger import Ledger as Ledger
from ._versions import Versions as Versions
