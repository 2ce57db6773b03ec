"""Replies, library results and models, all as the plain values that the server sends."""

from collections.abc import Mapping
from typing import Any

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import counted

Fields = Mapping[str, Any]

A_MODEL = "a card, a fitted TailClassifier, TailRegressor or TailDetector, or a loaded model"


def as_fields(source: Any) -> Fields:
    """The fields of a reply or a result, or a model's card. Any other source has no fields."""
    if isinstance(source, Mapping):
        return source
    if hasattr(source, "evidence_"):
        card = {"evidence": source.evidence_, "k": source.k_}
        if hasattr(source, "classes_"):
            card |= {"classes": source.classes_.tolist(), "positive": source.positive_}
        return card
    if hasattr(source, "card"):
        return as_fields(source.card)
    return source.to_dict() if hasattr(source, "to_dict") else {}


def fields_with(key: str, source: Any, wanted: str) -> Fields:
    """The fields of ``source``, which ``key`` shows to be of the ``wanted`` kind."""
    fields = as_fields(source)
    if key not in fields:
        raise InvalidInputError(
            f"This plot takes {wanted}, which this {type(source).__name__} is not.",
            "not_plottable",
        )
    return fields


def card_of(model: Any) -> Fields:
    """A model's card, or as much of it as the plots need."""
    return fields_with("evidence", model, A_MODEL)


def evidence_or_evaluation(source: Any) -> Fields:
    """A model's evidence, or else an evaluation. Both have ``overall``."""
    evidence = as_fields(source).get("evidence")
    if evidence is None:
        return fields_with("overall", source, f"an evaluation, {A_MODEL}")
    return evidence


def refuse_detector(fields: Fields, lacks: str) -> None:
    """Refuse a detector, in a plot of what only a model with labels has."""
    if {"thresholds", "false_alarm_rate"} & fields.get("evidence", fields).keys():
        raise nothing_to_draw(f"a detector has no {lacks}; plot its reasons for a row")


def require_row(row: int, n: int) -> None:
    """Refuse a row's position unless it is among n rows."""
    if not -n <= row < n:
        raise InvalidInputError(f"row={row} is not among {counted(n, 'row')}.", "invalid_option")


def nothing_to_draw(reason: str) -> InvalidInputError:
    return InvalidInputError(f"There is nothing to draw: {reason}.", "nothing_to_draw")
