"""How large a table may be."""

from dataclasses import dataclass

from tailwise.contract.errors import TooLargeError


@dataclass(frozen=True)
class Limits:
    """None is no bound."""

    max_columns: int | None = None
    max_unpacked_bytes: int | None = None
    max_contributions: int | None = None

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

    def check_answers(self, n_rows: int, n_numbers: int) -> None:
        """A number in a reply takes about 32 bytes, in its array and as text."""
        if (most := self.max_unpacked_bytes) is not None and 32 * n_rows * n_numbers > most:
            raise TooLargeError(
                f"{n_numbers:,} quantiles and levels for each of {n_rows:,} rows are over the "
                "limit; ask for fewer, use `tailwise score`, or raise TAILWISE_MAX_UNPACKED_BYTES."
            )

    def check_shape(self, n_rows: int, n_columns: int) -> None:
        """Every cell takes eight bytes as a number, however few it took in the file."""
        self.check_columns(n_columns)
        self.check_bytes(8 * n_rows * n_columns)
