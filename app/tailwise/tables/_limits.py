"""How large a table may be, and the work that is asked of its rows."""

from dataclasses import dataclass

from tailwise.contract.errors import TooLargeError
from tailwise.contract.messages import counted, figure

# The rest of the time limit is for reading the table, writing the reply, and a busy machine.
_SHARE_OF_TIME = 2 / 3


@dataclass(frozen=True)
class Limits:
    """None is no bound."""

    max_columns: int | None = None
    max_unpacked_bytes: int | None = None
    max_contributions: int | None = None
    max_reply_bytes: int | None = None
    max_memory_bytes: int | None = None
    max_seconds: float | None = None

    def check_columns(self, n_columns: int) -> None:
        if self.max_columns is not None and n_columns > self.max_columns:
            raise TooLargeError(
                f"The table has {n_columns:,} columns and the limit is {self.max_columns:,}; "
                "send fewer, or raise TAILWISE_MAX_COLUMNS.",
                "too_many_columns",
            )

    def check_bytes(self, n_bytes: int) -> None:
        if self.max_unpacked_bytes is not None and n_bytes > self.max_unpacked_bytes:
            raise TooLargeError(
                f"Unpacked, the table is over the limit of {self.max_unpacked_bytes:,} bytes; "
                "send fewer rows, or raise TAILWISE_MAX_UNPACKED_BYTES."
            )

    def check_reasons(self, n_rows: int, n_columns: int) -> None:
        if (most := self.max_contributions) is not None and n_rows * n_columns > most:
            raise TooLargeError(
                f"Reasons for {n_rows:,} rows of {n_columns:,} columns are over the limit of "
                f"{most:,} contributions; send at most {most // n_columns:,} rows at a time, use "
                "`tailwise score`, or raise TAILWISE_MAX_CONTRIBUTIONS."
            )

    def check_reply(self, n_rows: int, row_bytes: int) -> None:
        if (most := self.max_reply_bytes) is not None and n_rows * row_bytes > most:
            cost = f"make a reply of about {n_rows * row_bytes:,} bytes, and the limit is {most:,}"
            raise _too_much(n_rows, cost, most // row_bytes, "MAX_REPLY_BYTES")

    def check_memory(self, n_rows: int, row_bytes: int) -> None:
        if (most := self.max_memory_bytes) is not None and n_rows * row_bytes > most:
            cost = f"take about {n_rows * row_bytes:,} bytes of memory, and the limit is {most:,}"
            raise _too_much(n_rows, cost, most // row_bytes, "MAX_MEMORY_BYTES")

    def check_time(self, n_rows: int, row_seconds: float) -> None:
        """The rows advised take half of what is allowed, since the next estimate will differ."""
        if (most := self.max_seconds) is not None and n_rows * row_seconds > _SHARE_OF_TIME * most:
            cost = (
                f"take about {figure(n_rows * row_seconds)} seconds, too long to be sure of ending "
                f"within the limit of {most:g}"
            )
            advised = int(_SHARE_OF_TIME * most / row_seconds / 2)
            raise _too_much(n_rows, cost, advised, "MAX_REQUEST_SECONDS")

    def check_shape(self, n_rows: int, n_columns: int) -> None:
        """Every cell takes eight bytes as a number, however few it took in the file."""
        self.check_columns(n_columns)
        self.check_bytes(8 * n_rows * n_columns)


def _too_much(n_rows: int, cost: str, most_rows: int, setting: str) -> TooLargeError:
    fewer = f"send at most {counted(most_rows, 'row')} at a time, " if most_rows else ""
    return TooLargeError(
        f"What was asked of {counted(n_rows, 'row')} would {cost}; {fewer}ask for less, or raise "
        f"TAILWISE_{setting}. Local commands, such as `tailwise score`, have no such limit."
    )
