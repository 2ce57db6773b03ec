"""A base model as it was read, and where its inputs are in a table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, listed, shown

CODE, UNSUPPORTED = "invalid_base_model", "unsupported_base_model"

Link = Literal["logistic", "identity", "log"]

_SUITED = {
    "binary": "a classifier of two classes",
    "regression": "a LightGBM or XGBoost regressor with squared, Poisson, gamma or Tweedie loss",
}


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
    and has no ``inputs`` if it does not say how many it takes. ``objective`` is its library's
    name for its loss, if it was read from that library's file.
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
    objective: str | None = None

    @property
    def is_regressor(self) -> bool:
        """Whether the scorer gives a mean, and not a probability."""
        return getattr(self.scorer, "link", "logistic") != "logistic"

    def require_task(self, task: str) -> None:
        """Refuse the model unless it suits the task.

        Parameters
        ----------
        task : {"binary", "regression"}
            The task of the fit.

        Raises
        ------
        InvalidInputError
            With the code ``unsupported_base_model``, naming the task that the model suits.
        """
        own, kind = ("regression", "regressor") if self.is_regressor else ("binary", "classifier")
        if task == own:
            return
        objective = f", with the objective {shown(self.objective)}" if self.objective else ""
        cure = f"give {_SUITED[task]}" if task in _SUITED else "leave it out"
        raise InvalidInputError(
            f"The base model ({self.library}{objective}) is a {kind}, and this fit has "
            f'task="{task}"; fit with task="{own}", or {cure}.',
            UNSUPPORTED,
        )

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
        f"The base model {what}, which tailwise cannot reproduce; {cure}.", UNSUPPORTED
    )


def link_of(objective: str, links: Mapping[str, Link]) -> Link:
    """The objective's link. One that is not among its library's ``links`` is refused."""
    if objective in links:
        return links[objective]
    binary = [name for name, link in links.items() if link == "logistic"]
    others = [name for name in links if name not in binary]
    raise unsupported(
        f"has the objective {shown(objective)}",
        f"train a classifier with one of {listed(binary)}, or a regressor with one of "
        f"{listed(others)}",
    )
