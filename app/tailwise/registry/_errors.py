"""Failures that the registry tells apart, because each needs another response."""

from tailwise.contract.errors import UnavailableError


class OutageError(UnavailableError):
    """The database or the object store has failed in a way that may soon pass."""


class UnreadableError(Exception):
    """One file is absent or cannot be read, though its store is in order."""
