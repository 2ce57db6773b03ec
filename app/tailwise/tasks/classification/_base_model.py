"""Keeping a user's fitted classifier as the bulk model: its class, and whether it saw the rows."""

from dataclasses import replace
from typing import Any

from tailwise import base_models
from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, figure, listed, notice, shown
from tailwise.core.arrays import Floats, Integers
from tailwise.core.blend import Member
from tailwise.fitting import Method, Predictions, Sample, Training, held_out_forest
from tailwise.tables import key_of

from ._brier import forest_squares, probability_of
from ._labels import in_order

_CODES = ({"0", "1"}, {"-1", "1"})  # labels of which every library gives the probability of 1
_MOST_ROWS = 20_000
_MARGIN = 0.9  # a loss is far below another at this share of it


def with_base(
    training: Training, method: Method, labels: tuple[Any, Any]
) -> tuple[Training, dict[str, Any], list[Notice]]:
    """The training with any base model as its bulk model; the card's options for it; and notices.

    ``labels`` are the negative and the positive one.
    """
    base_models.check_options(method)
    if (base := method.base) is None:
        return training, {}, []
    base.require_task("binary")
    rows, given = training.some_rows(_MOST_ROWS), training.X
    if hasattr(base.scorer, "with_positions"):
        given = base.scorer.with_positions(given, training.outliers.origin.rows)
    X = given[rows]
    base, missing = base_models.settle_missing(base, method.base_missing, X, training.y[rows])
    stated = base.positive if method.base_positive is None else method.base_positive
    index, notices = _class_given(_class_that_rises(training, rows, base.scorer(X)), labels, stated)
    member = Member(1.0, "given", replace(base.scorer, is_reversed=not index))
    options = {"base_model": base.library, "base_positive": labels[index]}
    options |= {} if missing is None else {"base_missing": missing}
    return replace(training, base=member, given=given), options, [*base.notices, *notices]


def _class_given(
    likelier: int | None, labels: tuple[Any, Any], stated: Any
) -> tuple[int, list[Notice]]:
    """Whether the scorer gives the probability of the negative label (0) or the positive one (1).

    A model's file does not name its labels, so unless they are codes the rows must tell.
    """
    keys = [*map(key_of, labels)]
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
    text = (
        f"The base model's probability of {shown(labels[index])} is lower for the rows that have "
        f"that label. If it gives that of {shown(labels[1 - index])}, say so in base_positive."
    )
    return index, [notice("base_reversed", text, options=["base_positive"])]


def _class_inferred(labels: tuple[Any, Any], likelier: int | None) -> tuple[int, list[Notice]]:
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
    text = (
        f"The base model does not name its labels. Its probability was taken as that of "
        f"{shown(labels[index])}, since {why}; state base_positive to be sure."
    )
    return index, [notice("base_positive_inferred", text, options=["base_positive"])]


def _class_that_rises(training: Training, rows: Integers, outputs: Floats) -> int | None:
    """The class whose rows clearly get the higher outputs, if either's do."""
    sample, outputs = training.sample.take(rows), probability_of(outputs)
    y, outputs = (v - sample.average(v) for v in (training.y[rows], outputs))
    low, high = sample.mean(y * outputs, -1.0, 1.0)[1] or (0, 0)
    return 1 if low > 0 else 0 if high < 0 else None


def about_seen_rows(training: Training, held_out: Predictions | None) -> list[Notice]:
    """A notice, if a base model seems to have been trained on these rows.

    On its own training rows, a model beats both a forest's held-out loss and the p (1 - p) that
    its probabilities imply. A better model does only the first, and an underfitted one the second.
    """
    if not (training.base and held_out):
        return []
    rows, p = held_out.rows[held_out.uniform], probability_of(held_out.plain[held_out.uniform])
    y, sample = training.y[rows], training.sample.take(rows)
    if not _is_far_below(squares := (p - y) ** 2, p * (1 - p), sample):
        return []
    outputs, n_trees = held_out_forest(training, rows)
    forest = forest_squares(y, probability_of(outputs), n_trees)
    if not _is_far_below(squares, forest, sample):
        return []
    own, expected, honest = (figure(sample.average(v)) for v in (squares, p * (1 - p), forest))
    text = (
        f"The base model's Brier score on these rows, {own}, looks too good to be true: its own "
        f"probabilities imply {expected}, and a forest that has not seen them scores {honest}. "
        "If it was trained on them, the verdict overrates it and it gets too much weight in the "
        "tail; fit again on rows that it has not seen."
    )
    return [notice("base_saw_rows", text)]


def _is_far_below(losses: Floats, others: Floats, sample: Sample) -> bool:
    _, interval = sample.mean(others - losses, -1.0, 1.0)
    is_sure = interval is not None and interval[0] > 0
    return is_sure and sample.average(losses) < _MARGIN * sample.average(others)
