"""Training rows with their targets, and fitting a learner to some of them."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone

from tailwise.contract.errors import InvalidInputError
from tailwise.core.arrays import Floats, Integers
from tailwise.core.blend import Member, blend_outputs
from tailwise.core.geometry import Rows
from tailwise.core.views import DIRECTION_VIEWS

from ._inputs import check_groups, check_weights
from ._intervals import Difference, Estimate
from ._objective import Objective
from ._threads import fit_threads, one_thread
from ._training_rows import TrainingRows


@dataclass(frozen=True, eq=False, kw_only=True)
class Training(TrainingRows):
    """y is as the ``objective`` wants it."""

    objective: Objective
    y: NDArray[Any]
    n_jobs: int | None
    base: Member | None = None  # a bulk model that is fitted already, on other rows
    given: Floats | None = None  # X as that model takes it

    @cached_property
    def rows(self) -> Rows:
        return self.geometry.place(self.X if self.given is None else self.given)

    @classmethod
    def of(cls, rows: TrainingRows, objective: Objective, y: Any, n_jobs: int | None) -> Self:
        """The rows with their targets."""
        own = {field.name: getattr(rows, field.name) for field in fields(rows)}
        return cls(**own, objective=objective, y=y, n_jobs=n_jobs)

    def subset(self, rows: Integers) -> Self:
        """Some of the rows, as a table of their own.

        Auto keeps the whole table's margins, which owe nothing to the targets. Rows chosen by
        their radius have had their tails cut off, unlike any table that is really fitted.
        Any base model is left out, since it cannot be fitted to them.
        """
        X, y, margins = self.X[rows], self.y[rows], self.geometry.margins
        weights = None if self.weights is None else check_weights(self.weights[rows], len(y))
        groups = None if self.groups is None else check_groups(self.groups[rows], len(y))
        sampling: dict[str, Any] = {"weights": weights, "groups": groups}
        sampling["series"] = self.series and self.series.take(rows)
        return replace(self, X=X, y=y, **sampling, margins=margins, base=None, given=None)

    def fit(
        self,
        learner: BaseEstimator,
        view: str,
        which: Integers | None = None,
        is_free: bool = False,
    ) -> Member:
        """Fit a copy of the learner to a view of some rows, by default all.

        It keeps to ``monotone``, unless it ``is_free``.
        """
        rows, features = slice(None) if which is None else which, self.view(view, which)
        y, clusters = self.y[rows], self.sample.clusters[rows]
        weights = None if self.weights is None else self.weights[rows]
        # Histogram boosting cannot bin a column that has no values.
        features[:, np.isnan(features).all(axis=0)] = 0
        try:
            copy = clone(learner)
            if not (self.monotone is None or is_free or view in DIRECTION_VIEWS):
                n_more = features.shape[1] - len(self.monotone)
                copy.set_params(monotonic_cst=np.pad(self.monotone, (0, n_more)))
            with fit_threads(learner, len(y) * self.X.shape[1], self.n_jobs):
                return Member(1.0, view, self.objective.fit(copy, features, y, weights, clusters))
        except (ValueError, TypeError, IndexError) as error:
            raise InvalidInputError(
                f"{type(learner).__name__} could not be fitted: {error}", "invalid_learner"
            ) from error

    def predict(self, member: Member, which: Integers) -> Floats:
        """A member's outputs [n, m] for some rows."""
        with one_thread():
            return blend_outputs((member,), self.geometry, self.rows.take(which))

    def mean_loss(self, outputs: Floats, which: Integers) -> Estimate:
        """The mean loss of outputs for these rows, with its interval."""
        losses = self.objective.loss(outputs, self.y[which])
        return self.sample.take(which).mean(losses, 0.0, self.objective.largest_loss)

    def compare(
        self, outputs: Floats, baseline: Floats, which: Integers, inflation: float = 1.0
    ) -> Difference:
        """The losses of two sets of outputs for these rows."""
        y, objective = self.y[which], self.objective
        losses = objective.loss(outputs, y), objective.loss(baseline, y)
        sample = self.sample.take(which)._replace(inflation=inflation)
        return sample.compare(*losses, objective.scale(y), objective.largest_loss)

    def _outcomes(self) -> NDArray[Any]:
        return self.y
