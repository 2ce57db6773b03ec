"""How a table's rows depend on each other, which decides the rows that are held out together."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

import numpy as np

from tailwise.contract.messages import Notice, counted, notice

from .arrays import Floats, Integers
from .copies import originals
from .folds import renumbered
from .neighbours import centred_ranks, neighbours_depend

_ABOUT_NEIGHBOURS = notice(
    "inferred_order",
    "Neighbouring rows depend on each other, so they are held out in stretches, as if in time "
    "order; if the order does not matter, set ordered=false.",
    options=["ordered"],
)


class Observations(NamedTuple):
    """The input columns of some rows, any target as numbers, and which columns hold codes."""

    columns: Sequence[Floats]
    target: Floats | None
    categories: Collection[int] = ()

    @property
    def variables(self) -> list[Floats]:
        """The columns, and then any target."""
        return [*self.columns] if self.target is None else [*self.columns, self.target]

    def take(self, which: Integers) -> Self:
        """The rows picked by their indices."""
        target = None if self.target is None else self.target[which]
        return self._replace(columns=[column[which] for column in self.columns], target=target)

    def group_copies(self, groups: Integers | None = None) -> Integers | None:
        """The ``groups``, with each copy of a row in that row's group. None if no row is grouped.

        Rows of a few categories can still be known for copies by an equal amount in the target.
        """
        for compared in [self.columns] if self.target is None else [self.columns, self.variables]:
            if (found := originals(compared)) is not None:
                groups = renumbered(found if groups is None else groups[found])
        return groups

    def neighbours_depend(self, groups: Integers | None) -> bool:
        """Whether neighbouring rows depend on each other, apart from sharing a group."""
        rows = self if groups is None else self.take(np.unique(groups, return_index=True)[1])
        return neighbours_depend(*rows)

    def dependence(
        self, groups: Integers | None, *, finds_copies: bool, finds_order: bool
    ) -> tuple[Integers | None, bool, list[Notice]]:
        """The ``groups`` with any copies joined, whether the rows show an order, and notices."""
        joined = self.group_copies(groups) if finds_copies else groups
        notices = _about_copies(groups, joined) if finds_copies else []
        if finds_order and self.neighbours_depend(joined):
            return joined, True, [*notices, _ABOUT_NEIGHBOURS]
        return joined, False, notices

    def likeness(self, groups: Integers) -> float:
        """The mean rank correlation of two rows that share a group."""
        order = np.argsort(groups, kind="stable")
        is_pair = np.diff(groups[order]) == 0
        each = (centred_ranks(values)[order] for values in self.variables)
        return float(np.mean([(r[1:] * r[:-1])[is_pair].mean() / (r.var() or 1) for r in each]))


def _about_copies(groups: Integers | None, joined: Integers | None) -> list[Notice]:
    """A notice, if ``group_copies`` has moved any rows out of their ``groups``."""
    if joined is None:
        return []
    groups = np.arange(len(joined)) if groups is None else groups
    first = np.unique(joined, return_index=True)[1]
    n_moved = int(np.count_nonzero(groups != groups[first][joined]))
    text = (
        f"Found {counted(n_moved, 'row')} to be copies of others, so they are held out with their "
        'originals; if they are alike by chance, set groups="".'
    )
    return [notice("copied_rows", text, options=["groups"])] if n_moved else []
