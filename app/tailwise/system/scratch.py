"""Temporary files and drafts, which a later process can remove if a kill leaves them behind.

Each temporary file lies in a hidden folder of its own, beside a file that its process keeps locked.
The system frees the lock however that process ends. Where there are no locks, as on Windows,
nothing is swept.
"""

import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tailwise.contract.errors import UnavailableError

SCRATCH_PATTERN = f".tailwise-{'[0-9a-f]' * 16}.part"


@contextmanager
def scratch(parent: Path | None = None) -> Iterator[Path]:
    """A free path for a file or a folder, which is removed at the end unless it has been moved.

    The path lies within ``parent``, or else in a private folder within the system's temporary one.
    """
    with ExitStack() as stack:
        while True:
            folder = _new_name(parent or Path(tempfile.gettempdir()))
            folder.mkdir(0o777 if parent else 0o700)
            stack.callback(_remove, folder)
            with suppress(FileNotFoundError, BlockingIOError):  # a sweep came first
                stack.enter_context(_locked(folder))
                break
        yield folder / "content"


@contextmanager
def holding_on_disk() -> Iterator[None]:
    """Report a failure to write a request's temporary file as an outage."""
    try:
        yield
    except OSError as error:
        problem = f"The request could not be held on disk ({error.strerror}); try again later."
        raise UnavailableError(problem, "store_unavailable") from error


def sweep_scratch(parent: Path | None = None) -> None:
    """Remove what processes that have ended left in ``parent``, or in the temporary folder."""
    folders = []
    with suppress(OSError):
        found = (parent or Path(tempfile.gettempdir())).glob(SCRATCH_PATTERN)
        folders = [path for path in found if not path.is_symlink()]
    for folder in folders:
        with suppress(OSError), _locked(folder) as is_locked:
            if is_locked:
                _remove(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[bool]:
    """Hold a folder's lock, if its file system has locks. Raises if the lock is taken."""
    if sys.platform == "win32":
        yield False
        return
    import fcntl

    descriptor = os.open(folder / "lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise
        except OSError:
            is_locked = False
        else:
            is_locked = True
        folder.stat()  # raises if the lock's last holder removed the folder
        yield is_locked
    finally:
        os.close(descriptor)


def _remove(folder: Path) -> None:
    with suppress(OSError):  # moved first, so that a task still running can add nothing
        shutil.rmtree(folder.rename(_new_name(folder.parent)), ignore_errors=True)


def _new_name(parent: Path) -> Path:
    return parent / f".tailwise-{secrets.token_hex(8)}.part"
