"""What the shared fitting asks of a task: its learners, and its loss for one row."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import (
    Notice,
)
from tailwise.core.arrays import Float32s, Floats, Integers
from tailwise.core.blend import Blend, Scorer
from tailwise.core.widening import Widening

Learner: TypeAlias = str | Mapping[str, Any] | BaseEstimator
Region = Literal["extreme", "bulk"]


class Candidate(NamedTuple):
    """A learner that ``auto`` tries, and its view. ``given`` marks one that the user asked for.

    Far past the training rows, a candidate competes for only the share ``trust`` of the weight.
    The one that ``is_ordinary_forest`` is also what the whole model is compared with.
    """

    name: str
    sees: str
    view: str
    learner: BaseEstimator
    given: bool = False
    trust: float = 1.0
    is_ordinary_forest: bool = False
    is_in_bulk: bool = True  # or else, though it trains on every row, it serves only the tail


@dataclass(frozen=True, eq=False)
class CrossFitted:
    """A scorer whose fit has already held out each of its training rows.

    ``held_out`` takes positions among those rows to their outputs.
    """

    scorer: Scorer
    held_out: Callable[[Integers], Floats]

    def __call__(self, view: Float32s) -> Floats:
        return self.scorer(view)


class Objective(ABC):
    """The targets y [n, ...] are as the task encodes them, and a scorer gives m outputs for a row.

    A candidate that sees the columns takes scikit-learn's ``monotonic_cst``.
    """

    loss_name: ClassVar[str]
    loss_key: ClassVar[str]  # its name in the evidence
    largest_loss: ClassVar[float] = math.inf
    rarest: ClassVar[str] = "the rarer class has"  # as many rows as ``count_rarest`` finds
    estimator_type: ClassVar[str]  # scikit-learn's, of the learners that a user may give
    learners: ClassVar[Mapping[str, Callable[..., BaseEstimator]]]  # by name, "forest" among them
    cross_fits: ClassVar[bool] = False  # whether ``fit`` gives a ``CrossFitted`` for a candidate

    @abstractmethod
    def loss(self, outputs: Floats, y: Any) -> Floats:
        """Each row's loss [..., n], from outputs [..., n, m]."""

    @abstractmethod
    def blend_weights(self, outputs: Floats, y: Any, weights: Floats, prior: Floats) -> Floats:
        """The weights [c] that blend c candidates' outputs [n, m, c] with the least loss."""

    @abstractmethod
    def plain_candidates(self, n_rows: int, seed: int | None) -> list[Candidate]:
        """The members that train on every row."""

    @abstractmethod
    def tail_candidates(self, n_rows: int, width: int, seed: int | None) -> list[Candidate]:
        """The members for the largest rows, of this width. A user's learner replaces the first."""

    @abstractmethod
    def fit(
        self,
        learner: BaseEstimator,
        view: Float32s,
        y: Any,
        weights: Floats | None,
        clusters: Integers,
    ) -> Scorer:
        """Fit a learner. A scorer that wraps it keeps it as ``estimator``."""

    def ordinary_forest(self, n_trees: int, seed: int | None) -> BaseEstimator:
        """The learner that the extrapolation trial compares with."""
        return self.make_learner("forest", seed, None).set_params(n_estimators=n_trees)

    def widening(
        self, outer: Blend, view: Callable[[str], Float32s], y: Any, start: float
    ) -> Widening | None:
        """Any widening from the radius ``start`` on. ``view`` gives a view of the largest rows."""
        return None

    def view_for(self, learner: BaseEstimator, region: Region) -> str:
        """The view that suits a learner that the user gave."""
        if region == "extreme":
            return "angle"
        return "raw" if get_tags(learner).input_tags.allow_nan else "filled"

    def tree_outputs(self, forest: Scorer, tree: BaseEstimator, view: Float32s) -> Floats:
        """The outputs [n, m] of one tree of a forest that ``fit`` gave."""
        return tree.predict(view).reshape(len(view), -1)

    def count_rarest(self, y: Any) -> int:
        """The rows outside the commonest class, or all rows if there are no classes."""
        return len(y)

    def scale(self, y: Any) -> float:
        """The loss of the best constant answer, beside which a difference may be negligible."""
        return 0.0

    def about_extreme_model(self, scorer: Scorer, y: Any) -> Iterable[Notice]:
        """Notices, if Algorithm 1's training rows left it little to learn."""
        return ()

    @classmethod
    def make_learner(cls, learner: Learner, seed: int | None, n_jobs: int | None) -> BaseEstimator:
        """A new, unfitted learner. Any ``random_state`` or ``n_jobs`` left unset is filled in."""
        if isinstance(learner, str):
            made = cls._named(learner)
        elif isinstance(learner, Mapping):
            made = cls._named(**{"name": None, **learner})
        elif isinstance(learner, BaseEstimator) and (
            get_tags(learner).estimator_type == cls.estimator_type
        ):
            made = clone(learner)
        else:
            raise InvalidInputError(
                f"{learner!r} is not a learner; give one of {', '.join(cls.learners)}, "
                f"or a scikit-learn {cls.estimator_type}.",
                "unknown_learner",
            )
        unset = [name for name, value in made.get_params().items() if value is None]
        made.set_params(**{name: seed for name in unset if name.endswith("random_state")})
        if "n_jobs" in unset and hasattr(made, "n_estimators"):
            made.set_params(n_jobs=n_jobs)
        return made

    @classmethod
    def name_of(cls, learner: BaseEstimator) -> str:
        """The learner's name among ``learners``, or else that of its class."""
        names = {type(make()): name for name, make in cls.learners.items()}
        return names.get(type(learner), type(learner).__name__)

    @classmethod
    def describe(cls, option: Any) -> Any:
        """An option as JSON. A learner is its name, with any parameters that differ from that's."""
        if isinstance(option, BaseEstimator):
            if (name := cls.name_of(option)) not in cls.learners:
                return name
            usual, own = cls.learners[name]().get_params(), option.get_params().items()
            option = {"name": name} | {k: v for k, v in own if repr(v) != repr(usual.get(k))}
        if isinstance(option, Mapping):
            return {str(key): cls.describe(value) for key, value in option.items()}
        plain = option.item() if isinstance(option, np.generic) else option
        return plain if isinstance(plain, str | float | int | None) else repr(plain)

    @classmethod
    def _named(cls, name: object, **parameters: Any) -> BaseEstimator:
        if not isinstance(name, str) or name not in cls.learners:
            raise InvalidInputError(
                f"There is no learner named {name!r}; choose one of {', '.join(cls.learners)}.",
                "unknown_learner",
            )
        known = cls.learners[name]().get_params()
        if unknown := sorted(parameters.keys() - known.keys()):
            raise InvalidInputError(
                f"The learner {name} has no parameter {unknown[0]!r}; it takes {', '.join(known)}.",
                "invalid_learner",
            )
        return cls.learners[name](**parameters)
