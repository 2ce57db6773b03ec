"""The routed classifier: one model for the extreme rows, another for the rest."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike, NDArray

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.options import foreign_options
from tailwise.core.arrays import Flags
from tailwise.fitting import (
    ExtrapolationTrial,
    HeldOut,
    Learner,
    Monotone,
    Objective,
    Progress,
    Tails,
    Training,
    TrainingRows,
)
from tailwise.inputs.payload import as_plain
from tailwise.runtime import margin_learners

from .binary import _cutoff, _evidence as binary_evidence
from .binary._base_model import BaseModelEstimator
from .binary._seen_rows import about_seen_rows
from .classes._labels import distinct_labels
from .classes._methods import RoutedClassMethods
from .multiclass import _evidence as multiclass_evidence
from .multiclass._class_sizes import about_rare_classes, require_few_classes
from .multiclass._figures import base_rates
from .multiclass._objective import MulticlassObjective


class TailClassifier(RoutedClassMethods, BaseModelEstimator):
    """A classifier of 2 to 32 classes that treats the largest rows separately.

    Rows are ranked as by ``RankTransformer``; then radius = ‖V‖ and angle = V / radius. A row is
    extreme when its radius is strictly above the k-th largest training radius. The bulk model
    answers for all other rows. It trains on every row, so it is also the model that
    ``tail_risk`` compares with.

    With three classes or more it predicts the likeliest, and takes none of ``positive``,
    ``cutoff``, ``miss_cost``, ``false_alarm_rate``, ``monotone`` and ``base_model``.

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
    base_model : path or fitted classifier, optional
        Your own model, which then answers for the bulk rows exactly as it does alone: LightGBM's
        text model, XGBoost's JSON or UBJSON file, a fitted model of either library, or any fitted
        scikit-learn classifier. Fit on rows that it has not seen. It excludes ``bulk`` and
        ``monotone``.
    base_positive : label, optional
        The label whose probability the base model gives. By default that is the one that it
        records, or 1, or else the one whose rows it scores higher.
    seed : int or None
        Seeds the folds, and any learner that has no ``random_state`` of its own.
    tails : side, sequence of sides, or dict by column name or position
        Where a column's extremes lie: "upper", "lower", "both", or "none" to keep it for the bulk
        model. By default "angular" takes "upper". "auto" takes the side of the column's tail, and
        "none" for ids, small codes and calendar numbers. Constant and two-valued columns always
        stay out of the radius.
    positive : label, optional
        By default 1, True or "yes" in such a pair of labels, and else the rarer class. It must be
        given if the classes are about even, and a cutoff or ``monotone`` depends on it.
    cutoff : float
        ``predict`` gives the positive class where its probability is strictly above this.
    miss_cost : float, optional
        Choose the cutoff that costs least on held-out rows, if a miss costs this many false alarms.
    false_alarm_rate : float, optional
        Choose the cutoff at which this share of held-out negative rows raise an alarm. Give at most
        one of ``miss_cost``, ``false_alarm_rate`` and a ``cutoff`` other than 0.5.
    monotone : dict by column name or position, or sequence, optional
        1 if the probability of the positive class must never fall as a column grows, -1 if it must
        never rise, and else 0. It holds for every row, and needs "auto".
    ordered : bool or None
        The rows are in time order, so folds are unbroken stretches of them. "auto" scores each
        stretch with models of its past. With None, they are if neighbours depend on each other.
    n_jobs : int or None
        Workers for the folds and the forests. Boosting keeps within them too; with None, it takes
        every core on a large table.
    random_state : int, RandomState or None
        scikit-learn's name for ``seed``, which it overrides unless it is None.

    Attributes
    ----------
    classes_, positive_
        The labels; and the positive one, or None past two classes.
    cutoff_ : float or None
        The cutoff in use.
    n_rows_, k_, threshold_, extreme_share_
        The count of training rows, k as a count, the k-th radius, and the share of rows above it.
    tail_columns_ : ndarray
        The positions of the columns in the radius.
    inferred_ : dict
        What the fit chose for any of ``positive``, ``tails`` and ``ordered`` that was not given.
    warnings_ : list of str
    evidence_ : dict
        Ready for JSON. Its "verdict" says whether the model is any good, and its "overall" gives
        the figures on held-out rows.

    Examples
    --------
    >>> from tailwise import simulate_logistic
    >>> X, y = simulate_logistic(1000)
    >>> TailClassifier().fit(X, y).region([[1, 1, 1, 1], [1e6, 1, 1, 1]]).tolist()
    ['bulk', 'extreme']
    """

    # Estimators that were pickled without these take them from the class.
    miss_cost: float | None = None
    false_alarm_rate: float | None = None
    _chosen_cutoff: float | None = None
    _table_classes: Sequence[Any] = ()  # what 0, 1, … stand for in the y of a multiclass table

    def __init__(
        self,
        method: str = "auto",
        *,
        k: float | str | None = None,
        norm: str = "l1",
        extreme: Learner | None = None,
        bulk: Learner | None = None,
        base_model: Any = None,
        base_positive: Any = None,
        seed: int | None = 0,
        tails: Tails = None,
        positive: Any = None,
        cutoff: float = 0.5,
        miss_cost: float | None = None,
        false_alarm_rate: float | None = None,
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
        self.base_model = base_model
        self.base_positive = base_positive
        self.seed = seed
        self.tails = tails
        self.positive = positive
        self.cutoff = cutoff
        self.miss_cost = miss_cost
        self.false_alarm_rate = false_alarm_rate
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
            Labels of 2 to 32 classes.
        sample_weight : array-like of shape (n,), optional
            For the learners, not the ranks. Only ratios matter; rows of weight zero are left out.
        groups : array-like of shape (n,), optional
            Rows with equal values stay in one fold. By default, the copies of a row do.
        columns : sequence of str, optional
            Names for the columns of an array.
        progress : callable, optional
            It is told the share of the work done, and the step that starts.

        Returns
        -------
        self
        """
        rule = _cutoff.check_options(self.cutoff, self.miss_cost, self.false_alarm_rate)
        training, held_out, trial = self._fit_routed(X, y, sample_weight, groups, columns, progress)
        if self._task == "binary":
            self._finish_binary(training, held_out, trial, rule)
        else:
            self._base_rates = base_rates(training.y, training.sample).tolist()
            found = training, held_out, trial, self._class_names(), self.threshold_
            self.evidence_ = multiclass_evidence.gather_evidence(*found)
        self.evidence_["importance"] = self._importance(training)
        return self

    def _encode_target(self, y: NDArray[Any], rows: TrainingRows) -> tuple[Objective, Flags]:
        classes = distinct_labels(y)
        self._task = "multiclass" if len(classes) > 2 or self._table_classes else "binary"
        if self._task == "binary":
            return super()._encode_target(y, rows)
        require_few_classes(len(classes), "use TailRegressor")
        usual = TailClassifier().get_params()
        for name in sorted(foreign_options(self._task).keys() & usual.keys()):
            if not np.array_equal(getattr(self, name), usual[name]):
                raise InvalidInputError(
                    f"{name} is an option for two classes, and the labels have {len(classes)}; "
                    "leave it out, or reduce them to two.",
                    "invalid_option",
                )
        self.classes_, self.positive_, self._positive_index = classes, None, None
        indicators = y[:, None] == classes
        self.warnings_ += about_rare_classes(indicators, self._class_names())
        return MulticlassObjective(classes), indicators

    def _class_names(self) -> list[Any]:
        names = self._table_classes
        return [names[label] if names else as_plain(label) for label in self.classes_]

    def _finish_binary(
        self,
        training: Training,
        held_out: HeldOut,
        trial: ExtrapolationTrial,
        rule: dict[str, float],
    ) -> None:
        """Choose the cutoff, and gather the evidence."""
        compared = _cutoff.to_compare(training, held_out.predictions, self._score)
        self._chosen_cutoff, warnings = _cutoff.choose(
            training, held_out.predictions, compared, rule
        )
        self.options_ |= {**rule, **self._base_options}
        seen = about_seen_rows(training, held_out.predictions)
        self.warnings_ += [*seen, *warnings]
        found = training, held_out, trial, compared, bool(seen)
        self.evidence_ = binary_evidence.gather_evidence(self, *found)
        margins = margin_learners(self.extreme_, self.bulk_).items()
        self.evidence_["df_estimates"] = {r: m.df_estimate_ for r, m in margins if m.df_estimate_}

    def _cutoff(self) -> float:
        """Any that the fit chose, while ``cutoff`` is at its default."""
        chosen = self._chosen_cutoff if self.cutoff == _cutoff.DEFAULT else None
        return float(self.cutoff if chosen is None else chosen)
