"""Evaluating an estimator or a loaded model, as ``/evaluate`` does a stored version."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.options import EvaluateOptions, parse, require_own_options
from tailwise.core.arrays import Flags, Floats
from tailwise.core.origin import Origin
from tailwise.core.overlap import training_rows
from tailwise.fitting import Sample, check_groups, check_weights, is_whole_model
from tailwise.inputs.payload import as_plain

from ._loaded import LoadedModel
from ._model import require_one_target
from ._overlap import Overlap
from ._task import Answers, task_named


def evaluate(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    ordered: bool = False,
    against: Any = None,
    quantiles: ArrayLike | None = None,
    positive: Any = None,
) -> dict[str, Any]:
    """Say whether a fitted model is any good, from labelled rows that it has not seen.

    Parameters
    ----------
    model : TailClassifier, TailRegressor, TailDetector, or a result of ``load``
    X : array-like of shape (n, d)
    y : array-like of shape (n,)
    sample_weight : array-like of shape (n,), optional
        Only ratios matter; rows of weight zero are left out.
    groups : array-like of shape (n,), optional
        The intervals allow for dependence among rows with equal values.
    ordered : bool
        The rows are in time order, and the intervals allow for dependence between neighbours.
    against : the same, optional
        Another model of the same task and classes, to compare with on the same rows. The training
        rows of either model are then left out.
    quantiles : array-like, optional
        Those at which a regressor's loss is measured; by default 0.5, 0.9 and 0.99.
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
    models = [model] if against is None else [model, against]
    if not all(is_whole_model(each) or isinstance(each, LoadedModel) for each in models):
        raise InvalidInputError(
            "evaluate takes a TailClassifier, a TailRegressor, a TailDetector or a result of load; "
            "for other classifiers use tail_risk.",
            "invalid_option",
        )
    tables = [each._read(X) for each in models]
    require_one_target(*(each._model for each in models if isinstance(each, LoadedModel)))
    if len({_target_of(each) for each in models}) > 1:
        raise InvalidInputError(
            "The two models differ in their task, in their classes or in which is positive.",
            "different_classes",
        )
    given = {"quantiles": quantiles, "positive": positive}
    stated = {name: as_plain(value) for name, value in given.items() if value is not None}
    require_own_options(model._task, stated, "use")
    stated, n = parse(EvaluateOptions, stated).model_dump(exclude_unset=True), len(tables[0])
    weights = np.ones(n) if sample_weight is None else check_weights(sample_weight, n)
    codes, kept = None if groups is None else check_groups(groups, n), weights > 0
    versions = [*enumerate(zip(models, tables, strict=True), 1)]
    overlap = Overlap.of([(v, _training_rows(each, table[kept])) for v, (each, table) in versions])
    kept[kept] = overlap.kept

    answers = []
    for version, (each, table) in versions:
        task, target, options = task_named(each._task).to_evaluate(each, y, n, stated)
        origin = Origin(_numbers_of(each), rows=np.flatnonzero(kept))
        scores = _scores(each, rows := table[kept])
        answers.append(Answers(version, task, *scores, options | stated, rows, origin))
    sample, other = Sample.of(n, weights, codes, ordered), None if against is None else answers[1]
    found = answers[0].task.evaluate(target[kept], sample.take(kept), answers[0], other)
    return {"n_rows": int(kept.sum())} | overlap.added_to(found)


def _training_rows(model: Any, X: Floats) -> Flags:
    n_trained = model.card["n_rows"] if isinstance(model, LoadedModel) else model.n_rows_
    return training_rows(X, model._digest, model._geometry.margins, n_trained)


def _numbers_of(model: Any) -> dict[int, str]:
    if isinstance(model, LoadedModel):
        return model._model.schema.number_features
    return dict(enumerate(model._baseline.values))


def _target_of(model: Any) -> tuple[Any, ...]:
    return model._task, *getattr(model, "classes_", ()), getattr(model, "positive_", None)


def _scores(model: Any, X: Floats) -> tuple[Floats, Floats, Floats, Flags]:
    radius = model._geometry.place(X).radius
    return model._score(X), model._score(X, plain=True), radius, radius > model.threshold_
