"""The arguments of ``fit`` as a training table.

A data frame goes through the same column logic as a table that is sent to a server. An array is
taken as it stands, and is checked as scikit-learn checks one.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import validate_data

from tailwise import base_models
from tailwise.contract.errors import refusing
from tailwise.contract.messages import Notice, listed, notice
from tailwise.contract.options import FitOptions, parse
from tailwise.contract.table_options import ReadOptions
from tailwise.core.arrays import Floats
from tailwise.core.dependence import Observations
from tailwise.core.missing_codes import missing_codes
from tailwise.core.origin import Origin
from tailwise.core.sides import choose_side
from tailwise.fitting import (
    Method,
    by_position,
    check_groups,
    check_monotone,
    check_table,
    check_tails,
    check_weights,
    column_names,
    side_names,
)
from tailwise.inputs.arrays import is_matrix_frame
from tailwise.inputs.frames import is_frame
from tailwise.inputs.payload import as_plain
from tailwise.model import read_training
from tailwise.tables import Schema, TrainingTable, about_weightless, read_object
from tailwise.tasks import Task

from ._columns import with_one_target, with_sampling, with_target

_COLUMN_OPTIONS = (
    "features",
    "ignore",
    "categorical",
    "na",
    "time",
    "exposure",
    "horizon",
    "aggregate",
    "series",
)
_MOST_NAMES = 8

# The task, the rows, the method with any base model placed, and the options that name columns.
Read = tuple[Task, TrainingTable, Method, dict[str, Any]]


class Arguments(NamedTuple):
    """The arguments of ``fit``. ``weights`` and ``groups`` may each be a column's name."""

    X: Any
    y: Any
    weights: Any
    groups: Any
    columns: Sequence[str] | None = None


def read_arguments(estimator: Any, given: Arguments, options: FitOptions, method: Method) -> Read:
    """An array is read as a table too, if an option says something of its columns.

    So it is if a base model is to be given its types.
    """
    keeps_types = bool(method.base and method.base.takes_frame)
    if keeps_types and isinstance(given.X, np.ndarray | list):
        given = given._replace(X=_with_types(given))
    names_columns = any(getattr(options, name) is not None for name in _COLUMN_OPTIONS) or any(
        isinstance(value, str) and value for value in (given.weights, given.groups, options.limit)
    )
    has_types = is_frame(given.X) and (keeps_types or not is_matrix_frame(given.X))
    has_durations = isinstance(given.X, np.ndarray) and given.X.dtype.kind == "m"
    read = _read_table if names_columns or has_types or has_durations else _read_array
    return read(estimator, given, options, method)


def _with_types(given: Arguments) -> Any:
    """An array as a data frame if it holds more than floats, and pandas is there to make one."""
    with suppress(ImportError, ValueError):  # a ragged list is refused later
        if np.ndim(given.X) == 2 and np.asarray(given.X).dtype.kind in "biuOU":
            import pandas

            return pandas.DataFrame(given.X, columns=given.columns).infer_objects()
    return given.X


def _read_table(estimator: Any, given: Arguments, options: FitOptions, method: Method) -> Read:
    X, kind = given.X, estimator._kind
    columns = None if is_frame(X) or given.columns is None else [*given.columns]
    table = read_object(X, ReadOptions(columns=columns))
    with refusing("invalid_table"):
        validate_data(estimator, X, skip_check_array=True)
    estimator._table_names = table.names
    names = table.names[: estimator.n_features_in_]  # any others are those of a frame's index
    stated = _by_name(estimator, [*getattr(estimator, "feature_names_in_", names)], names)
    checked = parse(FitOptions, stated)

    table, roles = with_sampling(table, given.weights, given.groups)
    if kind.needs_target:
        table, y = with_target(table, given.y, kind.is_numeric)
        roles["target"], kind = table.names[-1], estimator._target_reader(y)
    if options.horizon:
        table, roles["target"] = with_one_target(table, getattr(given.y, "name", None))
        estimator._table_names = table.names
    options = options.model_copy(update=roles | {name: getattr(checked, name) for name in stated})
    frame = X if is_frame(X) and method.base and method.base.takes_frame else None
    task, training, method = read_training(table, options, kind, method, frame=frame)

    # A series keeps its name through a logarithm or a shift, so the name is not the target's.
    schema = training.schema.model_copy(update={"target": None})
    sampling = {"weights": given.weights, "groups": given.groups}
    stated |= {role: name for role, name in sampling.items() if isinstance(name, str)}
    return task, replace(training, schema=schema), method, stated


def _read_array(estimator: Any, given: Arguments, options: FitOptions, method: Method) -> Read:
    kind = estimator._kind
    if kind.needs_target:
        X, y = check_table(estimator, given.X, given.y)
    else:
        X = check_table(estimator, given.X)
        y = np.zeros(len(X), np.bool_)
    n, is_grouped = len(X), not (given.groups is None or isinstance(given.groups, str))
    weights = None if given.weights is None else check_weights(given.weights, n)
    groups = check_groups(given.groups, n) if is_grouped else None
    kept = np.arange(n) if weights is None else np.flatnonzero(weights)
    if weights is not None and len(kept) < n:
        X, y, weights = X[kept], y[kept], weights[kept]
        groups = None if groups is None else check_groups(groups[kept], len(X))
    task, target = estimator._learn_array(y, options)

    labels, is_named = _names(estimator, given.columns)
    are_distinct = len(set(labels)) == len(labels)  # as the names in a model file must be
    names = labels if are_distinct else column_names(estimator)
    categories: list[int] = []
    if base := method.base:
        numbers = [*map(str, estimator._column_labels or ())]  # which may be the base model's names
        match = base_models.match_array(base, numbers or labels, is_named)
        method = replace(method, base=base.placed(match.columns, match.notices))
        categories = [match.columns[i] for i in base.categorical]
    origin = Origin({j: name for j, name in enumerate(names) if j not in categories}, rows=kept)

    observed = Observations([*X.T], target.astype(float) if kind.needs_target else None, categories)
    finds_copies = not isinstance(given.groups, str)
    groups, shows_order, notices = observed.dependence(
        groups, finds_copies=finds_copies, finds_order=method.ordered is None
    )
    ordered = shows_order or bool(method.ordered)
    measured = origin.columns(X, y.astype(float) if y.dtype.kind in "iuf" else None)
    notices = [*about_weightless(n - len(kept)), *notices, *_about_codes(measured)]

    chosen = {}

    def choose(j: int) -> str:
        if not method.is_auto:
            return "upper"
        chosen[names[j]] = choose_side(labels[j], X[:, j], kind.default_side)
        return chosen[names[j]]

    sides: Any = side_names(check_tails(estimator.tails, labels, categories, choose))
    signs = check_monotone(getattr(estimator, "monotone", None), labels)
    inferred = {"ordered": ordered} if method.ordered is None else {}
    schema = Schema.numeric(dict(zip(names, sides, strict=True)), is_named and are_distinct)
    training = TrainingTable(
        schema=schema,
        names=schema.feature_names,
        sides=schema.feature_tails,
        X=X,
        y=target,
        weights=weights,
        groups=groups,
        ordered=ordered,
        origin=origin,
        inferred=inferred | ({"tails": chosen} if chosen else {}),
        served=[*X.T],
        values=[*X.T],
        monotone=[0] * len(names) if signs is None else signs.tolist(),
        notices=notices,
    )
    training = training.with_limit(options.limit) if kind.is_numeric else training
    stated = _by_name(estimator, labels, names)
    return task, training, method, stated | ({} if finds_copies else {"groups": ""})


def _names(estimator: Any, columns: Sequence[str] | None) -> tuple[list[str], bool]:
    """A name for each column, and whether the user gave those names."""
    labels = estimator._column_labels
    if columns is None and labels not in (None, [*range(estimator.n_features_in_)]):
        columns = labels
    return [str(name) for name in column_names(estimator, columns)], columns is not None


def _by_name(estimator: Any, labels: list[str], names: list[str]) -> dict[str, Any]:
    """Any `tails` and `monotone` as ``/fit`` takes them, where Python may give positions.

    The user knows the columns by their ``labels``, and the model by their ``names``.
    """
    found: dict[str, Any] = {}
    for option in ("tails", "monotone"):
        if isinstance(given := getattr(estimator, option, None), str):
            found[option] = given
        elif given is not None:
            entries = by_position(option, given, labels, "a dict, or a value")
            found[option] = {names[j]: as_plain(value) for j, value in entries if value != 0}
    return {option: value for option, value in found.items() if value}


def _about_codes(columns: Iterable[tuple[str, Floats]]) -> list[Notice]:
    """Codes for missing in the named columns of an array, which has NaN for that."""
    if not (found := [(name, code) for name, x in columns for code in missing_codes(x)]):
        return []
    codes = listed([f"{name} ({code})" for name, code in found], _MOST_NAMES, str)
    text = (
        f"Some values look like codes for missing: {codes}. If they are, put NaN in their place, "
        "and leave out the rows that have no target."
    )
    return [notice("suspected_codes", text, (name for name, _ in found), ["na"])]
