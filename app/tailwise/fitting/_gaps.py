"""Which columns' missing values are evidence about the label."""

import numpy as np

from tailwise.core.arrays import Flags, Floats, Integers

# A column needs this many independent gaps. They must also cover this share of the rows, or go
# with the label by this many standard errors. An indicator for any other would only add noise.
_FEWEST_GAPS, _COMMON_SHARE, _STANDARD_ERRORS = 10, 0.1, 3.0


def informative_gaps(X: Floats, y: Flags, groups: Integers | None, ordered: bool) -> Integers:
    """The columns of X [n, d] in which a missing value may say something about y [n] or [n, m].

    One outage in ordered rows is one gap however long it lasts, and so are the gaps of one group.
    """
    missing, targets = np.isnan(X), y.reshape(len(y), -1).T
    columns = np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0))
    found = [
        any(_is_informative(missing[:, j], t, groups, ordered) for t in targets) for j in columns
    ]
    return columns[np.array(found, np.bool_)]


def _is_informative(missing: Flags, y: Flags, groups: Integers | None, ordered: bool) -> bool:
    rows = np.flatnonzero(missing)
    units, codes = np.unique(rows if groups is None else groups[rows], return_inverse=True)
    clusters = units - np.arange(len(units)) if ordered else units  # equal along a run
    excess = np.bincount(np.unique(clusters, return_inverse=True)[1][codes], y[rows] - y.mean())
    # With a rare class, a few rows that lack it would seem to have no variance.
    variance = max(excess @ excess, len(rows) * y.var())
    stands_out = excess.sum() ** 2 > _STANDARD_ERRORS**2 * variance
    return bool(len(excess) >= _FEWEST_GAPS and (missing.mean() >= _COMMON_SHARE or stands_out))
