"""The detector: how strange a row is, learnt from rows with no labels."""

from collections.abc import Sequence
from typing import Any, Self

from numpy.random import RandomState
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OutlierMixin

from tailwise.contract.options import FALSE_ALARM_RATE, FitOptions
from tailwise.fitting import Tails
from tailwise.system.progress import Progress
from tailwise.tasks import Anomaly, Task

from ._anomaly_methods import AnomalyMethods
from ._estimator import Estimator
from ._training import Arguments


class TailDetector(AnomalyMethods, OutlierMixin, Estimator):
    """An anomaly detector for rows that are too large, or large in an unusual combination.

    A row's score is its distance from the nearest of up to 4,096 kept training rows, plus a
    multiple of the sum of its log ranks; or, if that is larger, the Mahalanobis distance of its
    logarithms. It keeps rising past the training range. A few anomalies among the training rows are
    tolerated, and a training row is not its own neighbour, so the training table may be scored too.

    Parameters
    ----------
    false_alarm_rate : float
        The share of normal rows that ``predict`` flags. It can be changed after the fit.
    k : int, float or None
        The size of the extreme region: a count of rows, a share of them, or None for ⌊√n⌋. It sets
        ``region`` and the rows whose groups of columns are counted, and no score.
    norm : "l1", "l2" or "max"
        That of the radius.
    tails : side, sequence of sides, or dict by column name or position
        The side on which a column can be strange: "both" (the default), "upper" or "lower". With
        "none", a column counts in the distance and not in the radius or the ranks. That is the
        default for ids, small codes and calendar numbers.
    features, ignore, categorical, na, time
        As for ``TailClassifier``.
    ordered : bool or None
        The rows are in time order, so p-values come from later rows scored against their past.
        With None, they are if neighbours depend on each other.
    seed : int or None
        Seeds the choice of the kept rows, and the folds.
    random_state : int, RandomState or None
        scikit-learn's name for ``seed``, which it overrides unless it is None.

    Attributes
    ----------
    offset_ : float
        The ``score_samples`` below which a row is an anomaly.
    n_rows_, k_, threshold_, extreme_share_, tail_columns_, inferred_, warnings_, notices_
        As for ``TailClassifier``.
    evidence_ : dict
        Ready for JSON. Its "column_groups" lists the columns that are large together, with each
        group's share of the extreme rows.

    Examples
    --------
    >>> from tailwise import simulate_logistic
    >>> X, _ = simulate_logistic(2000, d=2, dependence=(0.1, 0.1))
    >>> TailDetector().fit(X).predict([[20, 20], [20, 1], [1e9, 1e9]]).tolist()
    [1, -1, -1]
    """

    _kind = Anomaly

    def __init__(
        self,
        false_alarm_rate: float = FALSE_ALARM_RATE,
        *,
        k: float | str | None = None,
        norm: str = "l1",
        tails: Tails = None,
        features: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        categorical: Sequence[str] | None = None,
        na: Any = None,
        time: str | None = None,
        ordered: bool | None = None,
        seed: int | None = 0,
        random_state: int | RandomState | None = None,
    ) -> None:
        self.false_alarm_rate = false_alarm_rate
        self.k = k
        self.norm = norm
        self.tails = tails
        self.features = features
        self.ignore = ignore
        self.categorical = categorical
        self.na = na
        self.time = time
        self.ordered = ordered
        self.seed = seed
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: Any = None,
        sample_weight: ArrayLike | str | None = None,
        groups: ArrayLike | str | None = None,
        *,
        columns: Sequence[str] | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Learn what is usual, and calibrate the p-values on held-out rows.

        Parameters
        ----------
        X : data frame or array-like of shape (n, d)
            Rows that are all, or nearly all, normal. They are read as by ``TailClassifier.fit``.
        y : None
            Not used.
        sample_weight : array-like of shape (n,) or column name, optional
            For the p-values and the choice of the kept rows. Rows of weight zero are left out.
        groups : array-like of shape (n,) or column name, optional
            Rows with equal values are held out together, so that p-values hold for a new group.
            By default, the copies of a row are.
        columns, progress
            As for ``TailClassifier.fit``.

        Returns
        -------
        self
        """
        return self._fit(Arguments(X, None, sample_weight, groups, columns), progress)

    def _learn_array(self, y: NDArray[Any], options: FitOptions) -> tuple[Task, NDArray[Any]]:
        return Anomaly.unfitted(), y
