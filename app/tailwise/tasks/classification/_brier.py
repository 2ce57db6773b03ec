"""The Brier score, and the counts that say whether it can be trusted.

For two classes, y [n] marks the positive rows and a probability is that class's. For more, y and
the probabilities are [n, classes], and the score is the sum over the classes.
"""

import numpy as np

from tailwise.core.arrays import Flags, Floats

LOSS = "Brier score"


def probability_of(outputs: Floats) -> Floats:
    """The probability of the positive class. Rounding may take a blend's mean past one."""
    return np.minimum(outputs[..., 0], 1.0)


def squared_errors(probability: Floats | float, y: Flags) -> Floats:
    """Each row's score."""
    return _over_classes((probability - y) ** 2)


def worst_score(y: Flags) -> float:
    """The score of a row that is given to a wrong class with certainty."""
    return 1.0 if y.ndim == 1 else 2.0


def is_wrong(probability: Floats, y: Flags, cutoff: float | None) -> Flags:
    """Whether each row's prediction is another class than its own."""
    if y.ndim == 1:
        return np.greater(probability, cutoff or 0.0) != y
    return probability.argmax(axis=1) != y.argmax(axis=1)


def count_rarer(y: Flags) -> int:
    """The rows that are not of the commonest class."""
    counts = np.count_nonzero(y, axis=0)
    return len(y) - int(max(np.max(counts), len(y) - np.sum(counts)))


def rarer_rows(n_classes: int, n: int) -> str:
    """What ``count_rarer`` found, as a clause."""
    return f"the rarer class has {n}" if n_classes <= 2 else f"the rarer classes have {n}"


def label_variance(y: Flags) -> float:
    """The score of the best constant answer for these rows, if there are any."""
    return float(y.var(axis=0).sum()) if len(y) else 0.0


def forest_squares(y: Flags, forest: Floats, n_trees: float) -> Floats:
    """A forest's squared errors, less the variance that comes of its having few trees."""
    return _over_classes((forest - y) ** 2 - forest * (1 - forest) / max(1, n_trees - 1))


def _over_classes(values: Floats) -> Floats:
    return values if values.ndim == 1 else values.sum(axis=1)
