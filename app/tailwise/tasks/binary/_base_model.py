"""Keeping a user's fitted classifier as the bulk model: its columns, and which class it gives."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from tailwise import base_models
from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import listed, shown
from tailwise.core.arrays import Floats
from tailwise.core.blend import Member
from tailwise.fitting import RoutedEstimator, Training, check_table, column_names
from tailwise.inputs.frames import is_pandas
from tailwise.inputs.payload import as_plain
from tailwise.tables import key_of

from ..classes._methods import probability_of
from ..classes._stored_labels import in_order
from ._base import BinaryEstimator

_CODES = ({"0", "1"}, {"-1", "1"})  # labels of which every library gives the probability of 1
_MOST_ROWS = 20_000


class BaseModelEstimator(BinaryEstimator, RoutedEstimator):
    """A routed classifier that takes ``base_model``."""

    # Estimators that were pickled without these take them from the class.
    base_model: Any = None
    base_positive: Any = None
    _base_options: Mapping[str, Any] = {}
    _codes: Mapping[Any, list[str]] = {}  # the base model's categories, by column label
    _table_labels: tuple[Any, Any] | None = None  # what False and True stand for in a table's y

    def _prepare(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        columns: Sequence[str] | None = None,
        is_auto: bool = False,
        categorical: Sequence[int] = (),
    ) -> Training:
        self._check_base_options()
        self.__dict__.pop("extreme_", None)
        self._base_options, self._codes = {}, {}
        if self.base_model is None:
            return super()._prepare(X, y, sample_weight, groups, columns, is_auto, categorical)
        base = base_models.open_base_model(self.base_model)
        if not base.is_placed:
            base, categorical = self._place_base(base, X, columns)
        X = base_models.with_codes(X, self._codes)
        training = super()._prepare(X, y, sample_weight, groups, columns, is_auto, categorical)
        labels = self._table_labels or training.objective.labels  # type: ignore[attr-defined]
        stated = base.positive if self.base_positive is None else as_plain(self.base_positive)
        index, warnings = _class_given(training, base.scorer, labels, stated)
        self.warnings_ += [*base.warnings, *warnings]
        self._base_options = {"base_model": base.library, "base_positive": labels[index]}
        scorer = replace(base.scorer, is_reversed=not index)
        return replace(training, base=Member(1.0, "given", scorer))

    def _check_base_options(self) -> None:
        if self.base_model is None and self.base_positive is not None:
            raise InvalidInputError(
                "base_positive describes a base model, and there is none; give base_model too.",
                "invalid_option",
            )
        if self.base_model is not None and self.bulk is not None:
            raise InvalidInputError(
                "base_model and bulk each set the bulk model; give only one of them.",
                "invalid_option",
            )

    def _place_base(
        self, base: base_models.Pretrained, X: Any, columns: Sequence[str] | None
    ) -> tuple[base_models.Pretrained, list[int]]:
        """The base model on X's columns, and those of them that hold categories."""
        if is_pandas(X):  # its categories must become codes before it can be checked
            labels = [*X.columns]
            is_named = labels != [*range(len(labels))]
        else:
            check_table(self, X)
            labels = column_names(self, columns)
            is_named = columns is not None or hasattr(self, "feature_names_in_")
        found = base_models.match_frame(base, X, [*map(str, labels)], is_named)
        self._codes = {labels[j]: names for j, names in found.categories.items()}
        categorical = [*found.categories, *(found.columns[i] for i in base.categorical)]
        dtypes = [*X.dtypes] if is_pandas(X) else []
        return base.placed(found.columns, found.warnings, dtypes), categorical

    def _read(self, X: ArrayLike) -> Floats:
        return super()._read(base_models.with_codes(X, self._codes))

    def __sklearn_clone__(self) -> Any:
        """A clone of the base model would be unfitted, so the clone shares it."""
        without = copy(self)
        without.base_model = None
        return (
            super(BaseModelEstimator, without)
            .__sklearn_clone__()
            .set_params(base_model=self.base_model)
        )


def _class_given(
    training: Training, scorer: Any, labels: tuple[Any, Any], stated: Any
) -> tuple[int, list[str]]:
    """Whether the scorer gives the probability of the negative label (0) or the positive one (1).

    A model's file does not name its labels, so unless they are codes the rows must tell.
    """
    keys, likelier = [*map(key_of, labels)], _class_that_rises(training, scorer)
    if stated is None and set(keys) not in _CODES:
        return _class_inferred(labels, likelier)
    if (key := "1" if stated is None else key_of(stated)) not in keys:
        raise InvalidInputError(
            f"The base model gives the probability of {shown(stated)}, and the labels are "
            f"{listed(labels)}; set base_positive to the one that it means.",
            "unknown_label",
        )
    if likelier in (index := keys.index(key), None):
        return index, []
    return index, [
        f"The base model's probability of {shown(labels[index])} is lower for the rows that have "
        f"that label. If it gives that of {shown(labels[1 - index])}, say so in base_positive."
    ]


def _class_inferred(labels: tuple[Any, Any], likelier: int | None) -> tuple[int, list[str]]:
    """scikit-learn's interface gives the later label, and a model of 0 and 1 the positive one."""
    is_later = in_order(labels)[1] == labels[1]
    if likelier is None and not is_later:
        raise InvalidInputError(
            "The base model does not say which label it gives the probability of, and these rows "
            f"do not show it; set base_positive to {shown(labels[0])} or {shown(labels[1])}.",
            "ambiguous_label",
        )
    index = 1 if likelier is None else likelier
    why = "that is the later one" if likelier is None else "it is higher for the rows that have it"
    return index, [
        f"The base model does not name its labels. Its probability was taken as that of "
        f"{shown(labels[index])}, since {why}; state base_positive to be sure."
    ]


def _class_that_rises(training: Training, scorer: Any) -> int | None:
    """The class whose rows clearly get the higher outputs, if either's do."""
    rows = training.some_rows(_MOST_ROWS)
    sample, outputs = training.sample.take(rows), probability_of(scorer(training.X[rows]))
    y, outputs = (v - sample.average(v) for v in (training.y[rows], outputs))
    low, high = sample.mean(y * outputs, -1.0, 1.0)[1] or (0, 0)
    return 1 if low > 0 else 0 if high < 0 else None
