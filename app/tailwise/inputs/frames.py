"""Questions about a data frame that need none of its libraries, nor NumPy."""

from typing import Any

from tailwise.contract.errors import InvalidInputError


def is_pandas(table: Any) -> bool:
    """Whether the table is a pandas data frame."""
    return hasattr(table, "iloc") and hasattr(table, "columns")


def is_frame(table: Any) -> bool:
    """Whether the table is a data frame of pandas, Polars or Arrow."""
    return is_pandas(table) or (hasattr(table, "__arrow_c_stream__") and hasattr(table, "columns"))


def labels_of(frame: Any) -> list[Any]:
    """The names of a frame's columns."""
    return [*(frame.column_names if hasattr(type(frame), "column_names") else frame.columns)]


def require_collected(table: Any) -> None:
    """Refuse a query that has not been run."""
    if type(table).__name__ == "LazyFrame":
        raise InvalidInputError(
            "A LazyFrame has no rows yet; call its collect() first.", "invalid_table"
        )
