"""Evaluating an estimator or a loaded model, as ``/evaluate`` does a stored version."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tailwise.contract.errors import InvalidInputError
from tailwise.core.overlap import about_overlap, repeats_training
from tailwise.extremes import Sample, check_groups, check_weights

from .._task import Answers
from ._evaluation import evaluation
from ._methods import RoutedBinaryMethods
from ._risk import positive_rows


def evaluate(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    ordered: bool = False,
    against: Any = None,
) -> dict[str, Any]:
    """Say whether a fitted model is any good, from labelled rows that it has not seen.

    Parameters
    ----------
    model : TailClassifier, or a result of ``load``
    X : array-like of shape (n, d)
    y : array-like of shape (n,)
    sample_weight : array-like of shape (n,), optional
        Only ratios matter; rows of weight zero are left out.
    groups : array-like of shape (n,), optional
        The intervals allow for dependence among rows with equal values.
    ordered : bool
        The rows are in time order, and the intervals allow for dependence between neighbours.
    against : TailClassifier, or a result of ``load``, optional
        Another model of the same classes, to compare with on the same rows.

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
    models = [model] if against is None else [model, against]
    if not all(isinstance(each, RoutedBinaryMethods) for each in models):
        raise InvalidInputError(
            "evaluate takes a TailClassifier or a result of load; for other models use tail_risk.",
            "invalid_option",
        )
    tables = [each._read(X) for each in models]
    if len({(*each.classes_.tolist(), each.positive_) for each in models}) > 1:
        raise InvalidInputError(
            "The two models differ in their classes or in which is positive.", "different_classes"
        )
    is_positive = positive_rows(model, y, n := len(tables[0]))
    weights = np.ones(n) if sample_weight is None else check_weights(sample_weight, n)
    codes, kept = None if groups is None else check_groups(groups, n), weights > 0
    answers, warnings = [], []
    for version, (each, table) in enumerate(zip(models, tables, strict=True), 1):
        answers.append(_answers(version, each, table[kept]))
        if repeats_training(each._geometry.margins, table[kept]):
            warnings.append(about_overlap(version if against is not None else None))
    sample = Sample.of(n, weights, codes, ordered).take(kept)
    found = evaluation(
        is_positive[kept], sample, answers[0], None if against is None else answers[1]
    )
    return {"n_rows": int(kept.sum())} | found | {"warnings": [*warnings, *found["warnings"]]}


def _answers(version: int, model: Any, X: Any) -> Answers:
    radius = model._geometry.place(X).radius
    evidence = model.evidence_ if hasattr(model, "evidence_") else model.card["evidence"]
    options = {"cutoff": model.cutoff_, "evidence": evidence}
    outputs = model._score(X), model._score(X, plain=True)
    return Answers(version, *outputs, radius, radius > model.threshold_, options)
