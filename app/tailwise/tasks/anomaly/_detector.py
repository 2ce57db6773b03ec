"""The detector: how strange a row is, learnt from rows with no labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

from numpy.random import RandomState
from numpy.typing import ArrayLike
from sklearn.base import OutlierMixin

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import counted
from tailwise.contract.options import FALSE_ALARM_RATE
from tailwise.core.blend import Member
from tailwise.fitting import (
    HeldOut,
    Progress,
    RadialEstimator,
    Regions,
    Tails,
    count_k,
    serial_blas,
)

from ._calibration import Calibration, check_rate
from ._evidence import gather_evidence
from ._methods import AnomalyMethods
from ._scorer import VIEW, fit_scorer

_FEWEST_ROWS = 4
_RANK_STEPS = 400  # on each side of a column, however many rows it has


class TailDetector(AnomalyMethods, OutlierMixin, RadialEstimator):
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
    n_rows_, k_, threshold_, extreme_share_, tail_columns_, inferred_, warnings_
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

    _task, _default_side = "anomaly", "both"
    _digest_bytes = 2**14  # it keeps few rows of a long table, and the others do not flatter it

    def __init__(
        self,
        false_alarm_rate: float = FALSE_ALARM_RATE,
        *,
        k: float | str | None = None,
        norm: str = "l1",
        tails: Tails = None,
        ordered: bool | None = None,
        seed: int | None = 0,
        random_state: int | RandomState | None = None,
    ) -> None:
        self.false_alarm_rate = false_alarm_rate
        self.k = k
        self.norm = norm
        self.tails = tails
        self.ordered = ordered
        self.seed = seed
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: Any = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        columns: Sequence[str] | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Learn what is usual, and calibrate the p-values on held-out rows.

        Parameters
        ----------
        X : array-like of shape (n, d)
            Rows that are all, or nearly all, normal. NaN marks a missing value.
        y : None
            Not used.
        sample_weight : array-like of shape (n,), optional
            For the p-values and the choice of the kept rows. Rows of weight zero are left out.
        groups : array-like of shape (n,), optional
            Rows with equal values are held out together, so that p-values hold for a new group.
            By default, the copies of a row are.
        columns, progress
            As for ``TailClassifier.fit``.

        Returns
        -------
        self
        """
        rate, report = check_rate(self.false_alarm_rate), progress or (lambda share, step: None)
        if self.k == "cv":
            raise InvalidInputError(
                'k="cv" needs labels; give a count of rows, or a share of them.', "invalid_k"
            )
        report(0.0, "ranking the columns")
        training, _ = self._check_rows(X, (), sample_weight, groups, columns, is_auto=True)
        if (n := len(training.X)) < _FEWEST_ROWS:
            raise InvalidInputError(
                f"There is too little to learn from in {counted(n, 'sample')}; give at least "
                f"{_FEWEST_ROWS} rows, and better several hundred.",
                "too_few_rows",
            )
        training, k = replace(training, rank_steps=_RANK_STEPS), count_k(self.k, n)
        report(0.4, "scoring held-out rows")
        with serial_blas():
            scorer, rows, scores = fit_scorer(training)
        self._calibration = Calibration.fit(scores, training.sample.weights[rows])
        self.bulk_ = (Member(1.0, VIEW, scorer),)  # one scorer answers in both regions
        self._keep(training, Regions(k, self.bulk_, None, (), HeldOut()))
        self.warnings_ += self._calibration.about_rate(rate)
        self.options_ = {"method": "auto"} | self._describe(training.sides, training.seed)
        report(0.8, "describing the extreme rows")
        found = training, self.threshold_, self._calibration, rate
        self.evidence_ = gather_evidence(*found, scorer.nearest.points.shape[1], len(rows))
        self.evidence_["importance"] = self._importance(training)
        report(1.0, "fitted")
        return self
