"""What an evaluation does about rows that a version was fitted on."""

from typing import NamedTuple, Self

import numpy as np

from tailwise.contract.messages import Notice, counted, finding, notice
from tailwise.core.arrays import Flags

_NEGLIGIBLE = 0.01  # so small a share of training rows hardly moves one version's figures


UNFAIR = finding(
    "comparison",
    "untested",
    "These rows cannot tell which version is better, since every one of them is a training row; "
    "compare the versions on rows that neither has seen.",
)


class Overlap(NamedTuple):
    """``kept`` are the rows to score. A comparison ``is_unfair`` if it has only training rows."""

    kept: Flags
    notices: list[Notice]
    is_unfair: bool = False

    @classmethod
    def of(cls, seen: list[tuple[int, Flags]]) -> Self:
        """From the number and the training rows of one version, or of each of two."""
        is_new, is_alone = ~np.any([rows for _, rows in seen], axis=0), len(seen) == 1
        by_name = {"the model" if is_alone else f"version {v}": r for v, r in seen if r.any()}
        if is_alone or not is_new.any():
            texts = (
                f"{_how_many(rows)} the training table of {name}, so its figures are too good; "
                "evaluate on rows that it has not seen."
                for name, rows in by_name.items()
                if rows.mean() >= _NEGLIGIBLE
            )
            notices = [notice("training_rows", text) for text in texts]
            return cls(np.ones_like(is_new), notices, not is_alone)
        text = (
            f"Left out {counted(int(np.sum(~is_new)), 'row')} from the training table of "
            f"{' or '.join(by_name)}, so that the comparison is fair."
        )
        return cls(is_new, [notice("training_rows_left_out", text)] if by_name else [])


def _how_many(rows: Flags) -> str:
    n = np.count_nonzero(rows)
    return f"Of these {len(rows):,} rows, {n:,} {'is' if n == 1 else 'are'} in"
