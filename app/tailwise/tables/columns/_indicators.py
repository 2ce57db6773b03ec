"""Which values of a table's categories get an indicator each, and what the others share.

Every learner's cost grows with the number of indicators, so the categories share a budget.
"""

from collections.abc import Sequence

from ._column import MAX_CATEGORIES

_BUDGET = 128  # for the whole table
_ALWAYS = 8  # a category of so few values keeps its indicators, whatever the budget
_FEWEST_OF_A_VALUE = 10

Counts = Sequence[int]  # of the rows that have each of a category's values, the commonest first


def most_indicated(categories: Sequence[Counts], n_rows: int, has_target: bool) -> int:
    """The greatest limit for each category at which they all keep within the budget."""
    for most in range(MAX_CATEGORIES, _ALWAYS, -1):
        if sum(count_indicated(each, most, n_rows, has_target) for each in categories) <= _BUDGET:
            return most
    return _ALWAYS


def count_indicated(counts: Counts, most: int, n_rows: int, has_target: bool) -> int:
    """How many of a category's values, the commonest first, get one of at ``most`` indicators.

    With a target, the others are target-encoded. With none, the rare values stand for those that
    are yet to be seen; and if the rest are still too many, all take ``rank_codes``.
    """
    if not has_target:
        return n_common if (n_common := _count_common(counts)) <= most else 0
    if len(counts) <= most:
        return len(counts)
    return sum(most * count > n_rows for count in counts[:most])


def rank_codes(counts: Counts) -> list[float]:
    """A number for each value, which falls from 2 toward 1 with its rank by frequency.

    A rare value has 0, as an unseen one does, and so lies far from all the common ones.
    """
    n_common = _count_common(counts)
    return [2 - rank / n_common if rank < n_common else 0.0 for rank in range(len(counts))]


def _count_common(counts: Counts) -> int:
    return max(1, sum(count >= _FEWEST_OF_A_VALUE for count in counts[:MAX_CATEGORIES]))
