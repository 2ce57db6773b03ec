"""What every stored kind of learner provides."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from tailwise.core.arrays import Float32s, Floats, Integers


class StoredLearner(ABC):
    """A frozen dataclass of arrays and numbers, whose fields are its entry in the manifest.

    The field ``kind`` has a literal name, which tells the entries apart.
    """

    exported_from: ClassVar[str] = ""  # in words, for the error that lists what can be saved
    takes_missing: ClassVar[bool] = False
    takes_given: ClassVar[bool] = False  # the view "given", which is float64, and no other

    @classmethod
    def export(cls, learner: Any) -> Self | None:
        """A fitted scikit-learn estimator as arrays, or None if it is not of this kind.

        Import scikit-learn here, since serving must not. Take exact types only: a subclass may
        predict in a way of its own.
        """
        return None

    @abstractmethod
    def check(self, width: int) -> int:
        """The most multiplications that one row can cost. Raises ValueError for unsafe arrays."""

    @abstractmethod
    def __call__(self, view: Float32s) -> Floats:
        """The outputs [n, m] for a view [n, width]."""


def require(condition: Any, problem: str) -> None:
    """Raise ValueError unless the condition holds everywhere."""
    if not np.all(condition):
        raise ValueError(problem)


def is_partition(starts: Integers, length: int) -> bool:
    """Whether ``starts`` cuts an array of this length into consecutive slices."""
    ascending = (starts[:-1] <= starts[1:]).all()
    return bool(len(starts) and starts[0] == 0 and starts[-1] == length and ascending)
