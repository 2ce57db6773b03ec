"""The routed regressor: a predictive distribution for each row."""

from collections.abc import Sequence
from typing import Any, Self

from numpy.random import RandomState
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin

from tailwise.core.arrays import Floats
from tailwise.core.quantiles import PROBABILITIES
from tailwise.fitting import Learner, Monotone, Progress, RoutedEstimator, Tails, TrainingRows

from ._evidence import gather_evidence
from ._methods import RegressionMethods
from ._objective import QuantileObjective
from ._residuals import empirical_quantiles
from ._target import as_numbers, learn_scale


class TailRegressor(RegressionMethods, RegressorMixin, RoutedEstimator):
    """A regressor whose quantiles hold for rows, and for probabilities, beyond the training data.

    Each of its members gives a row a location and a scale, from a linear model that carries a
    trend on and from trees that correct it. Their residuals have generalised Pareto tails. Rows
    are ranked and routed as by ``TailClassifier``.

    Parameters
    ----------
    method : "auto" or "angular"
        "auto" weighs models of the target's logarithm, its square root and itself by their held-out
        pinball loss. Under "angular" the extreme model sees only a row's angle, which suits a
        target that does not grow with the columns.
    k, norm
        As for ``TailClassifier``.
    extreme, bulk : name, dict or scikit-learn regressor
        A learner of the location: "forest" (100 trees) or "boosting", or one of those with
        parameters. It is fitted to a transform of the target, which is close to the square root of
        one that is never negative, and else linear. For "angular", both are "forest" by default.
        For "auto", ``bulk`` replaces the blend, and ``extreme`` must still earn its weight.
    seed, tails
        As for ``TailClassifier``.
    monotone : dict by column name or position, or sequence, optional
        1 if no quantile may fall as a column grows, -1 if none may rise, and else 0. Needs "auto".
    ordered, n_jobs, random_state
        As for ``TailClassifier``.

    Attributes
    ----------
    n_rows_, k_, threshold_, extreme_share_, tail_columns_, inferred_, warnings_
        As for ``TailClassifier``.
    evidence_ : dict
        Ready for JSON. Its "verdict" says whether the model is any good, its "overall" gives the
        figures on held-out rows, and its "target_tail" the target's tail index.

    Examples
    --------
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> X = 1 + random.pareto(2, (1000, 2))
    >>> model = TailRegressor().fit(X, X[:, 0] * random.lognormal(0, 0.3, 1000))
    >>> bool(model.predict([[1000, 1]])[0] > X.max())
    True
    """

    _task, _objective = "regression", QuantileObjective
    _has_numeric_target = True

    def __init__(
        self,
        method: str = "auto",
        *,
        k: float | str | None = None,
        norm: str = "l1",
        extreme: Learner | None = None,
        bulk: Learner | None = None,
        seed: int | None = 0,
        tails: Tails = None,
        monotone: Monotone = None,
        ordered: bool | None = None,
        n_jobs: int | None = None,
        random_state: int | RandomState | None = None,
    ) -> None:
        self.method = method
        self.k = k
        self.norm = norm
        self.extreme = extreme
        self.bulk = bulk
        self.seed = seed
        self.tails = tails
        self.monotone = monotone
        self.ordered = ordered
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        columns: Sequence[str] | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Fit both regions' models, and gather the evidence.

        Parameters
        ----------
        X : array-like of shape (n, d)
            NaN marks a missing value.
        y : array-like of shape (n,)
            Finite numbers, not all equal.
        sample_weight, groups, columns, progress
            As for ``TailClassifier.fit``.

        Returns
        -------
        self
        """
        training, held_out, trial = self._fit_routed(X, y, sample_weight, groups, columns, progress)
        weights = training.sample.weights
        self._unconditional = empirical_quantiles(training.y, weights, PROBABILITIES)
        target = self._scale, self._unconditional
        found = training, held_out, trial, *target, self.threshold_
        self.evidence_, warnings = gather_evidence(*found)
        self.warnings_ += warnings
        self.evidence_["importance"] = self._importance(training)
        return self

    def _encode_target(
        self, y: NDArray[Any], rows: TrainingRows
    ) -> tuple[QuantileObjective, Floats]:
        scale, warnings = learn_scale(values := as_numbers(y, len(y)), rows.outliers.records)
        self._scale = scale.model_copy(update={"is_truncated": rows.monotone is not None})
        self.warnings_ += warnings
        return QuantileObjective(self._scale), self._scale.encode(values)
