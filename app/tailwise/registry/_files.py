"""Where model files and the tables of waiting jobs are kept."""

import errno
import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Protocol

from tailwise.contract.errors import InvalidInputError, UnavailableError

from ._failures import UnreadableError

_FAULTS_OF_A_FILE = (errno.ENOENT, errno.EACCES, errno.EPERM, errno.EIO, errno.ELOOP)


class Files(Protocol):
    """Files by key. A file is written once, and is durable when ``put`` returns.

    A failure is an UnavailableError, unless it is an UnreadableError. ``check`` raises if the
    store is known to be out of reach, and costs next to nothing.
    """

    def put(self, key: str, source: BinaryIO) -> None: ...
    def get(self, key: str, destination: BinaryIO) -> None: ...
    def delete(self, key: str) -> None: ...
    def check(self) -> None: ...
    def close(self) -> None: ...


def open_files(store: str) -> Files:
    """The files of a store: a folder, or a place in an S3 bucket."""
    if "://" not in store:
        return FolderFiles(Path(store))
    if not re.fullmatch(r"s3://[\w.-]+(/[^?@]*)?", store):  # never quoted: it may hold a password
        raise InvalidInputError(
            "The store must be a folder, or s3://BUCKET/PREFIX with its endpoint and "
            "credentials in the AWS_* variables.",
            "invalid_setting",
        )
    try:
        from ._s3 import S3Files
    except ImportError:
        raise InvalidInputError(
            f"The store {store} needs tailwise's `s3` extra; install it.", "invalid_setting"
        ) from None
    return S3Files(store)


class FolderFiles:
    """Files in a local folder."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        # ``check`` looks for this folder, since the root exists even if its volume is not mounted.
        self._versions = self._root / "versions"
        with self._reporting():
            self._versions.mkdir(parents=True, exist_ok=True)

    def put(self, key: str, source: BinaryIO) -> None:
        # No rename is needed: nothing reads a key until the registry, written later, names it.
        path = self._root / key
        self.check()
        with self._reporting():
            path.parent.mkdir(exist_ok=True)
            try:
                with path.open("wb") as file:
                    shutil.copyfileobj(source, file)
                    file.flush()
                    os.fsync(file.fileno())
            except OSError:
                path.unlink(missing_ok=True)
                raise
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def get(self, key: str, destination: BinaryIO) -> None:
        path = self._root / key
        with self._reporting():
            try:
                if not stat.S_ISREG(path.stat().st_mode):
                    raise UnreadableError("it is not a regular file")
                with path.open("rb") as file:
                    shutil.copyfileobj(file, destination)
            except OSError as error:
                if error.errno not in _FAULTS_OF_A_FILE:
                    raise
                self.check()
                raise UnreadableError(error.strerror) from error

    def delete(self, key: str) -> None:
        self.check()  # or else a file on an unmounted volume would count as deleted
        with self._reporting():
            (self._root / key).unlink(missing_ok=True)

    def check(self) -> None:
        with self._reporting():
            os.scandir(self._versions).close()

    def close(self) -> None:
        """A folder holds nothing open."""

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cure = "free some space" if error.errno == errno.ENOSPC else "check its folder"
            raise UnavailableError(
                f"The store {self._root} failed ({error.strerror}); {cure} and try again.",
                "store_unavailable",
            ) from error
