"""The base of the estimators: from scikit-learn's parameters and arguments to a fitted model."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from copy import copy, deepcopy
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from tailwise import base_models
from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, notice
from tailwise.contract.options import CUTOFF_OPTIONS, FitOptions, parse, require_one_cutoff
from tailwise.core.arrays import Floats, Integers
from tailwise.fitting import Method, Objective, check_table, is_fitted, prediction_threads
from tailwise.inputs.arrays import is_matrix_frame
from tailwise.inputs.frames import is_frame, labels_of
from tailwise.inputs.payload import as_options, as_plain
from tailwise.model import fit_model, recorded
from tailwise.system.progress import Progress, ignore_progress
from tailwise.tables import Table, TableTask
from tailwise.tasks import Task

from ._methods import ModelMethods, raise_warnings
from ._released import upgraded_estimator
from ._training import Arguments, read_arguments

# Python's values for these go beyond what the options of /fit can say.
_BEYOND_JSON = ("k", "extreme", "bulk", "seed", "positive", "tails", "monotone")


class Estimator(ModelMethods, BaseEstimator):
    """An estimator's parameters are named as the options of ``/fit``, and checked as those are."""

    _kind: ClassVar[type[Task]]  # a classifier's may turn out to be ``Multiclass``
    _objective: ClassVar[Any] = Objective  # names the learners
    _block_scale = 32  # scikit-learn's learners cost much for each call
    _table_names: list[str] | None = None  # the columns of the fit, if it read a table

    @property
    def k_(self) -> int:
        """The size of the extreme region, as a count of training rows."""
        return self._model.card["k"]

    @property
    def extreme_share_(self) -> float:
        """The share of training rows that are extreme."""
        return self._model.predictor.expected_share

    @property
    def tail_columns_(self) -> Integers:
        """The positions in X of the columns in the radius."""
        if self._table_names is None:
            return self._model.predictor.tail_columns
        return np.array([*map(self._table_names.index, self._model.tail_names)], np.int64)

    @property
    def inferred_(self) -> dict[str, Any] | None:
        """The options that the fit chose, because nobody stated them."""
        return self._model.card["inferred"]

    @property
    def warnings_(self) -> list[str]:
        """The texts of ``notices_``."""
        return self._model.card["warnings"]

    @property
    def notices_(self) -> list[Notice]:
        """What the fit repaired, assumed or found doubtful."""
        return self._model.card["notices"]

    @property
    def evidence_(self) -> dict[str, Any]:
        """What the fit found out about its model and its table, ready for JSON."""
        return self._model.card["evidence"]

    def set_params(self, **params: Any) -> Self:
        """Set parameters, as scikit-learn does.

        Parameters
        ----------
        **params
            The parameters of a base model are set on a copy of it, which is not refitted.

        Returns
        -------
        self
        """
        if any(name.startswith("base_model__") for name in params):
            base = params.get("base_model", getattr(self, "base_model", None))
            params["base_model"] = _own_copy(base)
        return super().set_params(**params)

    def _fit(self, arguments: Arguments, progress: Progress | None = None) -> Self:
        for learnt in ("_model", "_table_names"):  # if this fit fails, the last one must not stay
            self.__dict__.pop(learnt, None)
        given = self._given()
        options = _checked(given)
        own = {name: given.get(name) for name in ("k", "extreme", "bulk", "seed")}
        base = given.get("base_model")
        base = None if base is None else base_models.open_base_model(base)
        n_jobs = given.get("n_jobs")
        method = Method.of(options, **own, base=base, n_jobs=n_jobs, fit_bulk=self._has_bulk)

        stated = recorded(options) | {k: self._objective.describe(v) for k, v in own.items()}
        options.positive = as_plain(given.get("positive"))
        task, training, method, by_column = read_arguments(self, arguments, options, method)
        self._check_task(task)
        stated |= by_column | {"positive": options.positive}
        stated = {name: value for name, value in stated.items() if value is not None}

        raise_warnings(about_learners := _about_fitted_learners(given))
        training = replace(training, notices=[*training.notices, *about_learners])
        self._model = fit_model(task, training, method, stated, progress or ignore_progress)
        return self

    def _given(self) -> dict[str, Any]:
        """The parameters, with ``random_state`` taken as the seed."""
        given = self.get_params(deep=False)
        return given | {"seed": _seed(given)}

    def _learn_array(self, y: NDArray[Any], options: FitOptions) -> tuple[Task, NDArray[Any]]:
        """The task and y as its ``learn`` would give them, for a target that came with an array."""
        raise NotImplementedError

    def _target_reader(self, y: NDArray[Any]) -> TableTask[Task]:
        """What reads y once that is a column of a table."""
        return self._kind

    def _check_task(self, task: Task) -> None:
        """Refuse parameters that the task, now that it is known, does not take."""

    def _read(self, X: Any, table: Table | None = None) -> tuple[Floats, list[Notice]]:
        if self._takes_as_array(X):
            return check_table(self, X, reset=False), []
        return super()._read(X, table)

    def _takes_as_array(self, X: Any) -> bool:
        check_is_fitted(self)
        if self._table_names is not None:
            return False
        if not is_frame(X) or is_matrix_frame(X):
            return True
        schema = self._model.schema
        if hasattr(self, "feature_names_in_"):  # release 0.1.0 took a frame as an array
            return not any(column.codes for column in schema.inputs)
        # An array was named by ``columns``, so a frame that has those names is matched by them.
        return not (schema.named and set(schema.columns) <= set(labels_of(X)))

    def _threads(self, X: Floats) -> AbstractContextManager[None]:
        return prediction_threads(X.size)

    def __sklearn_clone__(self) -> Any:
        """A clone of a base model would be unfitted, so the clone gets a copy."""
        if (base := getattr(self, "base_model", None)) is None:
            return super().__sklearn_clone__()
        return clone(copy(self).set_params(base_model=None)).set_params(base_model=_own_copy(base))

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(upgraded_estimator(type(self), state))

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _own_copy(base_model: Any) -> Any:
    """A file or a bare booster has no parameters to set, and a copy of one may lose its state."""
    return deepcopy(base_model) if hasattr(base_model, "get_params") else base_model


def _checked(given: Mapping[str, Any]) -> FitOptions:
    """The parameters that ``/fit`` has too, read as it reads them."""
    names = FitOptions.model_fields.keys() - _BEYOND_JSON
    shared = {name: value for name, value in given.items() if name in names}
    options = parse(FitOptions, shared | as_options(shared))
    usual = FitOptions()
    require_one_cutoff([k for k in CUTOFF_OPTIONS if getattr(options, k) != getattr(usual, k)])
    return options


def _seed(given: Mapping[str, Any]) -> int | None:
    if isinstance(given["random_state"], np.random.RandomState):
        return int(given["random_state"].randint(2**31))
    seed = given[name := "seed" if given["random_state"] is None else "random_state"]
    if not (seed is None or (isinstance(seed, Integral) and 0 <= int(seed) < 2**32)):
        raise InvalidInputError(
            f"{name}={seed!r} is not a whole number from 0 to 2**32 - 1.", "invalid_option"
        )
    return None if seed is None else int(seed)


def _about_fitted_learners(given: Mapping[str, Any]) -> list[Notice]:
    """Learners whose clone loses their fit, as that of a frozen one does not.

    Only a classifier, which has a cutoff, takes any of scikit-learn's models as a base model.
    """
    cure = " To keep it as it is, pass it as base_model." if "cutoff" in given else ""
    return [
        notice(
            "learner_refitted",
            f"The {type(learner).__name__} given as {region} is fitted already, but only its "
            f"settings are used: a copy is refitted on these rows.{cure}",
            options=[region],
        )
        for region in ("extreme", "bulk")
        if isinstance(learner := given.get(region), BaseEstimator)
        and is_fitted(learner) > is_fitted(clone(learner))
    ]
