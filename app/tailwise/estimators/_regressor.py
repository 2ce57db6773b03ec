"""The routed regressor: a predictive distribution for each row."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.options import FitOptions
from tailwise.fitting import Learner, Monotone, Tails
from tailwise.system.progress import Progress
from tailwise.tasks import QuantileObjective, Regression, Task

from ._estimator import Estimator
from ._methods import require_no_horizon
from ._regression_methods import RegressionMethods
from ._training import Arguments


class TailRegressor(RegressionMethods, RegressorMixin, Estimator):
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
    features, ignore, categorical, na, time, horizon, aggregate, series
        As for ``TailClassifier``.
    limit : str, optional
        The column at which each row's target was cut off. The fit learns the uncut law, and each
        answer is cut at its row's limit, or not at all if that is missing. By default it is any
        column that the target often equals and next to never passes; "" means that there is none.
    exposure : str, optional
        The column to which a row's mean is proportional, such as a policy's years in force.
    layers : array-like of shape (l, 2), optional
        Pairs of attachment and width, whose total costs the evidence checks on held-out rows.
    base_model : fitted LightGBM or XGBoost regressor, or its file, optional
        With squared, Poisson, gamma or Tweedie loss. Its predictions are the means of the bulk
        rows, times any exposure. Fit on rows that it has not seen.
    base_missing
        As for ``TailClassifier``.
    ordered, n_jobs, random_state
        As for ``TailClassifier``.

    Attributes
    ----------
    n_rows_, k_, threshold_, extreme_share_, tail_columns_, inferred_, warnings_, notices_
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

    _kind, _objective = Regression, QuantileObjective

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
        features: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        categorical: Sequence[str] | None = None,
        na: Any = None,
        time: str | None = None,
        horizon: int | None = None,
        aggregate: str | None = None,
        series: str | None = None,
        limit: str | None = None,
        exposure: str | None = None,
        layers: ArrayLike | None = None,
        base_model: Any = None,
        base_missing: float | str | None = None,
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
        self.features = features
        self.ignore = ignore
        self.categorical = categorical
        self.na = na
        self.time = time
        self.horizon = horizon
        self.aggregate = aggregate
        self.series = series
        self.limit = limit
        self.exposure = exposure
        self.layers = layers
        self.base_model = base_model
        self.base_missing = base_missing
        self.ordered = ordered
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | str | None = None,
        groups: ArrayLike | str | None = None,
        *,
        columns: Sequence[str] | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Fit both regions' models, and gather the evidence.

        Parameters
        ----------
        X : data frame or array-like of shape (n, d)
            As for ``TailClassifier.fit``.
        y : array-like of shape (n,)
            Finite numbers, not all equal.
        sample_weight, groups, columns, progress
            As for ``TailClassifier.fit``.

        Returns
        -------
        self
        """
        return self._fit(Arguments(X, y, sample_weight, groups, columns), progress)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Give the coefficient of determination, as scikit-learn does.

        Parameters
        ----------
        X, y, sample_weight
            As for ``fit``. For a model with a ``horizon``, use ``evaluate`` instead.

        Returns
        -------
        float
        """
        require_no_horizon(self, "score")
        return super().score(X, y, sample_weight)

    def _learn_array(self, y: NDArray[Any], options: FitOptions) -> tuple[Task, NDArray[Any]]:
        if y.dtype.kind in "mM":
            raise InvalidInputError(
                "The target holds dates or durations; convert it to numbers in a unit of your "
                "choice.",
                "invalid_labels",
            )
        try:
            values = y.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise InvalidInputError(
                f"The target is not numeric ({error}); for classes, use TailClassifier.",
                "invalid_labels",
            ) from error
        if not np.isfinite(values).all():
            raise InvalidInputError(
                f"The target must have one finite number for each of the {len(y):,} rows.",
                "invalid_labels",
            )
        return Regression.unfitted(), values
