"""A last row that adds up the others, which would pass for the most extreme of all."""

import numpy as np

from .._arrays import Floats


def ends_with_totals(X: Floats, numeric: list[int]) -> bool:
    """Whether the last row is the sum in most numeric columns, too well to be chance."""
    n_sums = n_filled = 0
    for j in numeric:
        last, above = X[-1, j], X[:-1, j]
        if np.isnan(last):
            continue
        n_filled += 1
        with np.errstate(over="ignore", invalid="ignore"):
            total = np.nansum(above)
            is_sum = abs(total - last) <= 1e-4 * abs(last)
        n_sums += bool(is_sum and np.count_nonzero(np.abs(above) > 1e-4 * abs(last)) >= 3)
        if n_filled - n_sums > 3 + n_sums:
            return False
    return 2 * n_sums >= n_filled and n_sums >= (1 if len(X) > 20 and n_filled == 1 else 2)
