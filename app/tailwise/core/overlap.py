"""Whether some rows are those that a model was fitted on, judged from its rank tables."""

from itertools import pairwise

import numpy as np

from .arrays import Floats
from .margins import Margins

_FEWEST_NEW = 20


def repeats_training(margins: Margins, X: Floats) -> bool:
    """Whether X [n, d] is the training table in any order, or seems to be mostly rows of it.

    By Good and Turing's estimate, a new row brings a new value as often as a training value
    occurred just once. Columns in which that is usual show rows that bring far too few.
    """
    is_same, expected, new = len(margins.knots) > 0, 0.0, 0
    for column, (first, stop) in zip(margins.columns, pairwise(margins.starts), strict=True):
        knots, below, upto = (a[first:stop] for a in (margins.knots, margins.below, margins.upto))
        values = np.sort(X[~np.isnan(X[:, column]), column])
        is_same &= np.array_equal(values.searchsorted(knots, "right"), upto)
        is_same &= len(values) == upto.max(initial=0)
        if (unseen := np.count_nonzero(upto - below == 1) / upto.max(initial=1)) > 0.5:
            expected += unseen * len(values)
            new += int(np.count_nonzero(~np.isin(values, knots)))
    return bool(is_same or (expected >= _FEWEST_NEW and new < 0.6 * expected))


def about_overlap(version: int | None) -> str:
    """The warning, for the one model or for a version among two."""
    model = "the model" if version is None else f"version {version}"
    return (
        f"These rows seem to be the training table of {model}, or largely rows of it, so its "
        "figures are too good; evaluate on rows that it has not seen."
    )
