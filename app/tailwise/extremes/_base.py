"""What the angular and the routed classifier have in common."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from tailwise._errors import InvalidInputError

from . import _cautions, _inputs
from ._blend import Blend
from ._choose_k import count_k, cross_validate_k
from ._compiled import Floats
from ._gaps import informative_gaps
from ._geometry import NORMS, Geometry, Rows
from ._imputer import Imputer
from ._learners import view_for
from ._margins import Margins
from ._pareto import continue_ranks, fit_tails
from ._threads import prediction_threads
from ._training import Training


class RadialClassifier(ClassifierMixin, BaseEstimator):
    """A binary classifier that places rows by their ranks and has a model for the largest."""

    k: float | str | None
    norm: str
    seed: int | None
    tails: _inputs.Tails
    positive: Any
    cutoff: float
    ordered: bool
    n_jobs: int | None
    extreme_: Blend

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The probability of each class [n, 2], in the order of ``classes_``."""
        return self._by_class(self._score(self._probability, X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The positive class where its probability is strictly above the cutoff, else the other."""
        is_positive = self._score(self._probability, X) > self.cutoff
        return self.classes_[np.where(is_positive, self._positive_index, 1 - self._positive_index)]

    def radius(self, X: ArrayLike) -> Floats:
        """The norm of each row's ranks, [n]."""
        return self._place(X).radius

    def angle(self, X: ArrayLike) -> Floats:
        """Each row's ranks over its radius, [n, len(tail_columns_)]."""
        return self._place(X).angle

    def region(self, X: ArrayLike) -> NDArray[np.str_]:
        """For each row, "extreme" if its radius is strictly above ``threshold_``, else "bulk"."""
        return np.where(self.radius(X) > self.threshold_, "extreme", "bulk")

    def _probability(self, rows: Rows) -> Floats:
        raise NotImplementedError

    def _score(self, probability: Callable[[Rows], Floats], X: ArrayLike) -> Floats:
        rows = self._place(X)
        with prediction_threads(rows.X.size):
            return probability(rows)

    def _place(self, X: ArrayLike) -> Rows:
        table = _inputs.check_new_rows(self, X)
        return self.geometry_.place(table)

    def _by_class(self, probability: Floats) -> Floats:
        columns = [1 - probability, probability]
        return np.column_stack(columns if self._positive_index else columns[::-1])

    def _check_options(self) -> None:
        _inputs.check_choice("norm", self.norm, NORMS)
        if not (isinstance(self.cutoff, Real) and 0 <= self.cutoff <= 1):
            raise InvalidInputError(
                f"cutoff={self.cutoff!r} is not a probability; choose one from 0 to 1.",
                "invalid_option",
            )
        if not (self.seed is None or (isinstance(self.seed, Integral) and 0 <= self.seed < 2**32)):
            raise InvalidInputError(
                f"seed={self.seed!r} is not a whole number from 0 to 2**32 - 1.", "invalid_option"
            )

    def _prepare(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        columns: Sequence[str] | None = None,
        *,
        is_auto: bool = False,
        margins: Margins | None = None,
    ) -> Training:
        """Check the training data, and learn its classes and its geometry.

        Under ``auto``, any ``margins`` stand in for those of X.
        """
        # If this fit fails, the last one's members must not meet the new geometry.
        for region in ("extreme_", "bulk_"):
            self.__dict__.pop(region, None)
        with _inputs.refusing("invalid_table"):
            table, labels = validate_data(self, X, y, **_inputs.TABLE)
        n = len(labels)
        weights = None if sample_weight is None else _inputs.check_weights(sample_weight, n)
        codes = None if groups is None else _inputs.check_groups(groups, n)
        self.warnings_: list[str] = []
        if weights is not None and not weights.all():
            kept = weights > 0
            table, labels, weights = table[kept], labels[kept], weights[kept]
            codes = None if codes is None else _inputs.check_groups(codes[kept], len(labels))
            self.warnings_.append(f"{n - len(labels):,} rows of weight zero were left out.")
        self.n_rows_ = len(labels)
        self._learn_classes(labels)

        names = _inputs.column_names(self, columns)
        sides = _inputs.check_tails(self.tails, names)
        geometry = Geometry.fit(table, sides, self.norm)
        tails = fit_tails(table, geometry.margins)
        is_positive = np.asarray(labels == self.positive_)
        if is_auto:
            margins = margins or continue_ranks(geometry.margins, tails)
            imputer = Imputer.fit(table, informative_gaps(table, is_positive, codes, self.ordered))
            geometry = replace(geometry, margins=margins, imputer=imputer)
            self.warnings_ += _cautions.about_gaps(geometry, names)
        self.tail_columns_ = geometry.margins.columns
        in_radius = np.isin(np.arange(len(names)), self.tail_columns_)
        self.warnings_ += _cautions.about_columns(geometry.margins, sides, in_radius, names)

        rows = geometry.place(table)
        largest = np.argsort(-rows.radius, kind="stable")
        self.geometry_ = geometry
        facts = table, rows, is_positive, weights, codes, names, largest, tails
        return Training(geometry, *facts, self.ordered, self.seed, self.cutoff, self.n_jobs)

    def _learn_classes(self, labels: NDArray[Any]) -> None:
        self.classes_ = _inputs.check_classes(labels)
        classes = self.classes_.tolist()
        if self.positive is not None and self.positive not in classes:
            raise InvalidInputError(
                f"positive={self.positive!r} is not a label; "
                f"choose {classes[0]!r} or {classes[1]!r}.",
                "unknown_class",
            )
        self._positive_index = 1 if self.positive is None else classes.index(self.positive)
        self.positive_ = self.classes_[self._positive_index]

    def _set_region(self, training: Training, k: int) -> None:
        """Put the threshold at the k-th largest training radius."""
        rows = training.rows
        self.k_ = k
        self.threshold_ = float(rows.radius[training.largest[k - 1]])
        self.geometry_ = self.geometry_.with_floor(2 * self.threshold_)
        self.extreme_share_ = float(np.mean(rows.radius > self.threshold_))
        self.warnings_ += _cautions.about_region(self.geometry_, rows, k, self.threshold_)

    def _fit_angular(self, training: Training, learner: BaseEstimator) -> dict[str, Any]:
        """Steps 2 and 3 of Algorithm 1: fit the learner to the angles of the k largest rows.

        Returns what evidence the choice of k left.
        """
        view, curve = view_for(learner, "extreme"), None
        if self.k == "cv":
            k, curve = cross_validate_k(training, learner, view)
        else:
            k = count_k(self.k, self.n_rows_)
        self._set_region(training, k)

        # With no radius, no row is larger than another.
        top = training.largest[:k] if len(self.tail_columns_) else training.largest
        self.extreme_ = (training.fit(learner, view, top),)
        self.warnings_ += _cautions.about_extreme_model(self.extreme_, training.y[top])
        return {"k_curve": curve}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "extreme_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_class = False
        return tags
