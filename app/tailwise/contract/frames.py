"""Questions about a data frame that need none of its libraries."""

from typing import Any

from .errors import InvalidInputError


def is_pandas(table: Any) -> bool:
    """Whether it is a pandas data frame."""
    return hasattr(table, "iloc") and hasattr(table, "columns")


def require_collected(table: Any) -> None:
    """Refuse a query that has not been run."""
    if type(table).__name__ == "LazyFrame":
        raise InvalidInputError(
            "A LazyFrame has no rows yet; call its collect() first.", "invalid_table"
        )


def declared_categories(X: Any) -> list[int]:
    """The positions of a frame's columns that have a category type."""
    kinds = getattr(X, "dtypes", ()) if hasattr(X, "columns") else ()
    return [j for j, kind in enumerate(kinds) if str(kind).lower().startswith(("categor", "enum"))]
