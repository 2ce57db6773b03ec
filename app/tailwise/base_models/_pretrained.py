"""A base model as it was read, and where its inputs are in a table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice

CODE = "invalid_base_model"


class Categories(NamedTuple):
    """The names of a column's categories, by their codes, and the inputs that the column may be.

    ``inputs`` gives, for each such input, the range of the values that the model saw there.
    """

    names: list[str]
    inputs: Mapping[int, tuple[float, float]]

    @classmethod
    def of_input(cls, names: list[str], i: int) -> Self:
        """The categories of a column that is known to be input ``i``."""
        return cls(names, {i: (0, len(names))})


@dataclass(frozen=True, eq=False)
class Pretrained:
    """A base model as it was read.

    ``scorer`` is a dataclass with ``inputs`` and ``is_reversed``, which takes the view "given".
    ``names`` are the names of the model's inputs, if it has any. ``categorical`` are the inputs
    that the model splits as categories. With ``hides_categories``, those categories may have had
    names that the file does not record. ``positive`` is the label whose probability the model
    gives, if that is recorded. A model that ``takes_frame`` reads a data frame's cells for itself,
    and has no ``inputs`` if it does not say how many it takes.
    """

    library: str
    scorer: Any
    names: list[str] | None
    categorical: Collection[int] = ()
    categories: Sequence[Categories] = ()
    hides_categories: bool = False
    positive: Any = None
    notices: Sequence[Notice] = ()
    takes_frame: bool = False

    def placed(self, columns: Sequence[int], notices: Sequence[Notice]) -> Self:
        """The model, with its inputs at these columns of X."""
        scorer = replace(self.scorer, inputs=np.array(columns, np.int64))
        return replace(self, scorer=scorer, notices=[*self.notices, *notices])


class Match(NamedTuple):
    """Each input's column in a table, and the categories of any column that it takes as codes."""

    columns: list[int]
    categories: dict[int, list[str]]
    notices: list[Notice]


def damaged(reason: str) -> InvalidInputError:
    return InvalidInputError(
        f"The base model is damaged ({reason:.200}); save it again, and send the whole file.", CODE
    )


def unsupported(what: str, cure: str) -> InvalidInputError:
    return InvalidInputError(
        f"The base model {what}, which tailwise cannot reproduce; {cure}.", "unsupported_base_model"
    )
