"""Evaluating an estimator or a loaded model, as ``/evaluate`` does a stored version."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.options import EvaluateOptions, parse
from tailwise.contract.risk import TailRisk
from tailwise.contract.table_options import ReadOptions
from tailwise.core.arrays import Flags
from tailwise.inputs.arrays import masked_as_nan
from tailwise.inputs.payload import as_options
from tailwise.model import evaluate as evaluate_versions, require_comparable
from tailwise.tables import read_object
from tailwise.tasks import risk_curve

from ._columns import with_one_target, with_sampling, with_target
from ._methods import has_bulk_model, require_no_horizon


def evaluate(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | str | None = None,
    groups: ArrayLike | str | None = None,
    na: Any = None,
    time: str | None = None,
    ordered: bool | None = None,
    against: Any = None,
    quantiles: ArrayLike | None = None,
    layers: ArrayLike | None = None,
    positive: Any = None,
) -> dict[str, Any]:
    """Say whether a fitted model is any good, from labelled rows that it has not seen.

    Parameters
    ----------
    model : TailClassifier, TailRegressor, TailDetector, or a result of ``load``
    X : data frame or array-like of shape (n, d)
    y : array-like of shape (n,)
        Rows with no label are left out. For a series, y is its value in each row.
    sample_weight : array-like of shape (n,) or column name, optional
        Only ratios matter; rows of weight zero are left out.
    groups : array-like of shape (n,) or column name, optional
        The intervals allow for dependence among rows with equal values.
    na : list, or dict of lists by column name, optional
        More spellings of "missing" in y. With an empty list, no number there is taken for a code.
    time : str, optional
        The column that orders the rows; by default the fit's.
    ordered : bool or None
        The rows are in time order, and the intervals allow for dependence between neighbours. With
        None, that is as in the fit, or else as the rows show.
    against : the same, optional
        Another model of the same task and classes, to compare with on the same rows. The training
        rows of either model are then left out.
    quantiles : array-like, optional
        Those at which a regressor's loss is measured; by default 0.5, 0.9 and 0.99.
    layers : array-like of shape (l, 2), optional
        Pairs of attachment and width, for each of which a regressor's total cost is checked.
    positive : label or list of labels, optional
        For a detector, those that mark an anomaly. 1, True and "anomaly" need no saying.

    Returns
    -------
    dict
        The reply of ``/evaluate``, ready for JSON, in which ``model`` is version 1 and ``against``
        is version 2.

    Examples
    --------
    >>> from tailwise import TailClassifier, simulate_logistic
    >>> model = TailClassifier().fit(*simulate_logistic(500))
    >>> evaluate(model, *simulate_logistic(500, seed=1))["overall"]["has_skill"]
    True
    """
    holders = [model] if against is None else [model, against]
    if not all(map(has_bulk_model, holders)):
        raise InvalidInputError(
            "evaluate takes a TailClassifier, a TailRegressor, a TailDetector or a result of load; "
            "for other classifiers use tail_risk.",
            "invalid_option",
        )
    table, versions = read_object(X, ReadOptions()), []
    if series := getattr(model, "_model", None) and model._model.series:
        table, _ = with_target(table, y, model._model.task.is_numeric)
        table, target = with_one_target(table, series.target)
        table = replace(table, names=[series.target if n == target else n for n in table.names])
    for version, each in enumerate(holders, 1):
        encoded = each._to_score(X, table)
        versions.append(encoded._replace(model=replace(encoded.model, version=version)))
    if against is not None:
        require_comparable(versions[0].model, versions[1].model)

    table, roles = with_sampling(table, sample_weight, groups)
    if not series:
        table, _ = with_target(table, y, model._model.task.is_numeric)
        roles["target"] = table.names[-1]
    roles["na"] = na
    given = {
        "time": time,
        "ordered": ordered,
        "quantiles": quantiles,
        "layers": layers,
        "positive": positive,
    }
    options = parse(EvaluateOptions, as_options(given | roles))
    with model._threads(versions[0].X):
        return evaluate_versions(table, options, versions)


def tail_risk(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    plain: Any = None,
    kappas: Sequence[float] | None = None,
) -> TailRisk:
    """Score a fitted model on the extreme rows of a table that it has not seen.

    Parameters
    ----------
    model : TailClassifier, AngularClassifier, or a result of ``load``
    X : array-like of shape (n, d)
    y : array-like of shape (n,)
    plain : fitted classifier, optional
        What to compare with: by default the bulk model, which an ``AngularClassifier`` lacks.
    kappas : sequence of float, optional
        The shares of the extreme rows to score, largest rows first; by default 1 down to 0.3.

    Returns
    -------
    TailRisk
        Its intervals take the rows as independent.
    """
    if not hasattr(model, "predict_plain_proba" if plain is None else "radius"):
        raise InvalidInputError(
            f"tail_risk cannot score a {type(model).__name__} on its own; give a TailClassifier, "
            "or an AngularClassifier with a fitted classifier as plain.",
            "invalid_option",
        )
    require_no_horizon(model, "tail_risk")
    radius, classes = model.radius(X), model.classes_.tolist()
    labels = _indicators(model, y, len(radius))
    if plain is not None and plain.classes_.tolist() != classes:
        raise InvalidInputError(
            f"The classes of `plain` are {plain.classes_.tolist()}; fit it on {classes}.",
            "unknown_class",
        )
    column = slice(None) if model.positive_ is None else classes.index(model.positive_)
    plain_proba = model.predict_plain_proba(X) if plain is None else plain.predict_proba(X)
    probabilities = model.predict_proba(X)[:, column], plain_proba[:, column]
    extreme = radius > model.threshold_
    return risk_curve(labels, *probabilities, radius, extreme, model.cutoff_, kappas)


def _indicators(model: Any, y: ArrayLike, n: int) -> Flags:
    """Which of n labels are each of a model's classes; or its positive one, if it has that."""
    labels, classes = np.asarray(masked_as_nan(y)), model.classes_.tolist()
    if labels.shape != (n,):
        raise InvalidInputError(
            f"The labels have shape {labels.shape} for {n} rows; give one for each row.",
            "invalid_labels",
        )
    if unknown := set(labels.tolist()) - set(classes):
        raise InvalidInputError(
            f"The label {unknown.pop()!r} is not one of the model's classes, {classes}.",
            "unknown_class",
        )
    if model.positive_ is None:
        return np.column_stack([labels == label for label in model.classes_])
    return np.asarray(labels == model.positive_)
