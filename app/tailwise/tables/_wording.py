"""Pieces of messages."""

from collections.abc import Collection
from itertools import islice


def shown(value: object) -> str:
    """A user's value, quoted and cut short."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def listed(values: Collection[object], most: int = 10) -> str:
    """The first few values, and how many more there are."""
    text = ", ".join(map(shown, islice(values, most)))
    return text if len(values) <= most else f"{text} and {len(values) - most:,} more"


def counted(n: int, noun: str) -> str:
    """A count with its noun: "1 row", "2 rows"."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
