"""The errors of the library, the service and the SDK.

TailwiseError           500  anything not listed below
├── InvalidInputError   422  the table, an option or a file is at fault; also a ValueError
├── AuthError           401  no key, a wrong key, or (403) one that may not do this
├── NotFoundError       404  no such model, version or job
├── ConflictError       409  the store's state forbids it
├── TooLargeError       413  past a size limit
└── UnavailableError    503  overloaded (429), down or out of reach: try again later
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .messages import Notice


class TailwiseError(Exception):
    """An error of the library, the service or the SDK.

    Parameters
    ----------
    message : str
        A sentence that names the cause and the cure.
    code, status : optional
        A stable name for programs to read, and the HTTP status; by default the class's own.
    """

    status: int = 500
    code: str = "internal_error"

    def __init__(self, message: str, code: str | None = None, status: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.status = status or self.status

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.message, self.code, self.status)


class InvalidInputError(TailwiseError, ValueError):
    """The table, an option or a file is at fault."""

    status = 422
    code = "invalid_input"


class AuthError(TailwiseError):
    """The key is missing or wrong, or the caller may not do this."""

    status = 401
    code = "unauthorized"


class NotFoundError(TailwiseError):
    """There is no such model, version or job."""

    status = 404
    code = "not_found"


class ConflictError(TailwiseError):
    """The request is sound, but the store's state forbids it."""

    status = 409
    code = "conflict"


class TooLargeError(TailwiseError):
    """The input is past a size limit."""

    status = 413
    code = "too_large"


class UnavailableError(TailwiseError):
    """The server, its database or its store is busy or out of reach."""

    status = 503
    code = "unavailable"


class NoticeWarning(UserWarning):
    """A notice about rows to predict, or about a fit, raised as one of Python's warnings.

    Parameters
    ----------
    notice : dict
        Its ``code``, ``text``, ``columns`` and ``options``.
    """

    def __init__(self, notice: Notice) -> None:
        super().__init__(notice["text"])
        self.notice = notice

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.notice,)


_BY_STATUS: dict[int, type[TailwiseError]] = {
    401: AuthError,
    403: AuthError,
    404: NotFoundError,
    409: ConflictError,
    413: TooLargeError,
    429: UnavailableError,
    502: UnavailableError,
    503: UnavailableError,
    504: UnavailableError,
    507: UnavailableError,
}


def error_for(status: int, message: str, code: str | None) -> TailwiseError:
    """Rebuild an error that travelled as its three fields."""
    kind = _BY_STATUS.get(status, InvalidInputError if status < 500 else TailwiseError)
    return kind(message, code, status)


@contextmanager
def refusing(code: str) -> Iterator[None]:
    """Give a library's complaints about an input the type and code of our own."""
    try:
        yield
    except ValueError as error:
        raise InvalidInputError(str(error), code) from error
