"""The routed classifier: one model for the extreme rows, another for the rest."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone

from tailwise.losses import MarginClassifier

from . import _evidence
from ._auto import fit_auto
from ._base import RadialClassifier
from ._blend import blend_probability, routed_probability
from ._cautions import about_precision
from ._compiled import Floats, Integers
from ._extrapolation import try_extrapolation
from ._geometry import Rows
from ._held_out import Progress, has_bags
from ._inputs import Tails, check_choice, side_names
from ._learners import Fitted, Learner, make_learner, view_for
from ._margins import Margins
from ._ramps import Ramps
from ._threads import serial_blas
from ._training import Training

METHODS = ("auto", "angular")

_RANKING_SHARE, _REGIONS_SHARE = 0.04, 0.8


class TailClassifier(RadialClassifier):
    """A binary classifier that treats the largest rows separately.

    Rows are ranked as by ``RankTransformer``; then radius = ‖V‖ and angle = V / radius. A row is
    extreme when its radius is strictly above the k-th largest training radius. The bulk model
    answers for all other rows. It trains on every row, so it is also the plain model that
    ``tail_risk`` compares with.

    Parameters
    ----------
    method : "auto" or "angular"
        "angular" is Algorithm 1 of Jalalzai, Clémençon and Sabourin (2018): the extreme model sees
        only the angles of the k largest rows. "auto" continues the ranks past the training range,
        and weighs learners of the angle and of the columns by their held-out Brier score on the
        largest rows. Its linear learners carry a trend on past the training range, its probability
        does not jump at the threshold, and it estimates a missing value from the rest of the row.
    k : int, float, "cv" or None
        The size of the extreme region: a count of rows, a share of them, or a choice by
        cross-validation. None is "cv" for "auto", and ⌊√n⌋ for "angular".
    norm : "l1", "l2" or "max"
    extreme, bulk : name, dict or scikit-learn classifier
        "forest" (200 trees), "knn" (5 neighbours), "boosting" or "margin"; or one of those with
        parameters, as in ``{"name": "margin", "loss": "student_t", "df": 2}``. Learners see
        values rounded to float32 and clipped to ±1e30. For "angular", both are "forest" by
        default. For "auto", ``bulk`` replaces the blend of a forest, boosting and linear models;
        ``extreme`` replaces the linear learner of the angle, and must still earn its weight.
    seed : int or None
        Seeds the folds, and any learner that has no ``random_state`` of its own.
    tails : side, sequence of sides, or dict by column name or position
        Where a column's extremes lie: "upper" (the default), "lower", "both", or "none" to keep
        it for the bulk model. Constant and two-valued columns always stay out of the radius.
    positive : label, default the later in sort order
    cutoff : float
        ``predict`` gives the positive class where its probability is strictly above this.
    ordered : bool
        The rows are in time order, so folds are unbroken stretches of them. "auto" scores each
        stretch with models of its past.
    n_jobs : int or None
        Workers for the folds and the forests. Boosting keeps within them too; with None, it takes
        every core on a large table.

    Attributes
    ----------
    classes_, positive_ : the two labels, and the positive one
    n_rows_, k_, threshold_ : the count of training rows, k as a count, and the k-th radius
    extreme_share_ : the share of training rows that are extreme
    tail_columns_ : the positions of the columns in the radius
    warnings_ : list of str
    evidence_ : a JSON-ready dict, whose "verdict" says whether the tail model helped, and whose
        "extrapolation" reports a trial on rows larger than those trained on

    Examples
    --------
    >>> from tailwise import simulate_logistic
    >>> X, y = simulate_logistic(1000)
    >>> TailClassifier().fit(X, y).region([[1, 1, 1, 1], [1e6, 1, 1, 1]]).tolist()
    ['bulk', 'extreme']
    """

    _ramps: Ramps | None = None  # as in estimators that were pickled without any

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
        positive: Any = None,
        cutoff: float = 0.5,
        ordered: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.k = k
        self.norm = norm
        self.extreme = extreme
        self.bulk = bulk
        self.seed = seed
        self.tails = tails
        self.positive = positive
        self.cutoff = cutoff
        self.ordered = ordered
        self.n_jobs = n_jobs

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
        """Learn from X [n, d], in which NaN marks a missing value, and two-valued labels y [n].

        ``sample_weight`` weighs rows for the learners, not for the ranks; only ratios matter, and
        rows of weight zero are left out. Rows with equal ``groups`` stay in one fold. ``columns``
        names the columns of an array. ``progress`` is told the share of the work done, and the
        step that starts.
        """
        report = progress or (lambda share, step: None)
        with serial_blas():
            training, held_out = self._fit_regions(
                X, y, sample_weight, groups, columns, report=report
            )
            report(_REGIONS_SHARE, "trying extrapolation")
            held_out["extrapolation"] = try_extrapolation(training, partial(self._refit, training))
        self.evidence_ = _evidence.gather(training, self.threshold_, held_out)
        margins = self._margin_learners().items()
        self.evidence_["df_estimates"] = {r: m.df_estimate_ for r, m in margins if m.df_estimate_}
        report(1.0, "fitted")
        return self

    def predict_plain_proba(self, X: ArrayLike) -> Floats:
        """As ``predict_proba``, but from the bulk model on every row."""
        return self._by_class(self._score(self._plain_probability, X))

    def _fit_regions(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        columns: Sequence[str] | None = None,
        margins: Margins | None = None,
        report: Progress = lambda share, step: None,
    ) -> tuple[Training, dict[str, Any]]:
        """Fit both regions' models. Returns the training rows and the held-out evidence."""
        check_choice("method", self.method, METHODS)
        self._check_options()
        is_auto = self.method == "auto"
        extreme, bulk = (
            None if is_auto and learner is None else make_learner(learner, self.seed, self.n_jobs)
            for learner in (self.extreme, self.bulk)
        )

        def progress(share: float, step: str) -> None:
            report(_RANKING_SHARE + (_REGIONS_SHARE - 2 * _RANKING_SHARE) * share, step)

        report(0.0, "ranking the columns")
        training = self._prepare(
            X, y, sample_weight, groups, columns, is_auto=is_auto, margins=margins
        )
        self.warnings_ += about_precision(self.geometry_, training.names)
        fit_method = self._fit_auto if is_auto else self._fit_algorithm_1
        return training, fit_method(training, extreme, bulk, progress)

    def _refit(self, training: Training, train: Integers, test: Integers) -> Floats:
        """The probabilities of the ``test`` rows, from a like model of the ``train`` rows.

        ``auto`` keeps the whole table's margins, which owe nothing to the labels. The smaller rows
        alone have had their tails cut off, unlike any table that a model is really fitted on.
        """
        k = self.k
        if k not in (None, "cv"):  # the same share of the rows, unless that leaves too few
            k = max(self.k_ * len(train) // self.n_rows_, min(self.k_, math.isqrt(len(train))))
        tails = side_names(self.tails, training.names)
        model = clone(self).set_params(k=k, tails=tails, positive=None)
        weights, groups = (
            v if v is None else v[train] for v in (training.weights, training.groups)
        )
        X, y = training.X[train], training.y[train]
        model._fit_regions(X, y, weights, groups, margins=training.geometry.margins)
        return model.predict_proba(training.X[test])[:, 1]

    def _fit_auto(
        self,
        training: Training,
        extreme: BaseEstimator | None,
        bulk: BaseEstimator | None,
        progress: Progress,
    ) -> dict[str, Any]:
        auto = fit_auto(training, self.k, extreme, bulk, progress)
        self._set_region(training, auto.k)
        self.extreme_, self._ramps, self.bulk_ = auto.extreme, auto.ramps, auto.bulk
        return auto.evidence

    def _fit_algorithm_1(
        self, training: Training, extreme: BaseEstimator, bulk: BaseEstimator, progress: Progress
    ) -> dict[str, Any]:
        progress(0.0, "fitting the extreme model")
        held_out = self._fit_angular(training, extreme)
        progress(0.5 if self.k == "cv" else 0.1, "fitting the bulk model")
        self._ramps, self.bulk_ = None, (training.fit(bulk, view_for(bulk, "bulk")),)
        bagged = has_bags(training, extreme, self.k_) and has_bags(training, bulk, self.n_rows_)
        if bagged and self.extreme_share_:
            forests, top = (self.extreme_[0], self.bulk_[0]), training.largest[: self.k_]
            held_out |= _evidence.compare_forests(training, *forests, top, self.threshold_)
        return held_out

    def _margin_learners(self) -> dict[str, MarginClassifier]:
        """The fitted margin classifier of each region that has one of its own."""
        plain = [member.scorer for member in self.bulk_]
        own = {"extreme": [s for _, _, s in self.extreme_ if s not in plain], "bulk": plain}
        return {
            region: scorer.estimator
            for region, scorers in own.items()
            for scorer in scorers
            if isinstance(scorer, Fitted) and isinstance(scorer.estimator, MarginClassifier)
        }

    def _probability(self, rows: Rows) -> Floats:
        far = rows.radius > self.threshold_
        return routed_probability(self.extreme_, self._ramps, self.bulk_, far, self.geometry_, rows)

    def _plain_probability(self, rows: Rows) -> Floats:
        return blend_probability(self.bulk_, self.geometry_, rows)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "bulk_")
