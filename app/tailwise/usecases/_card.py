"""From a fitted estimator to a model with its card."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from tailwise import runtime
from tailwise.tables import Schema

from ._model import Model

if TYPE_CHECKING:
    from tailwise.extremes import TailClassifier


def to_model(
    estimator: TailClassifier,
    schema: Schema,
    options: dict[str, Any],
    *,
    warnings: Sequence[str] = (),
    n_unlabelled: int = 0,
    skipped_lines: Sequence[int] = (),
    fingerprint: str | None = None,
) -> Model:
    """Export the estimator. The keyword arguments tell of the table that it was fitted on."""
    predictor = runtime.export(estimator)
    card = {
        "columns": list(schema.columns),
        "classes": list(schema.classes),
        "positive": schema.positive,
        "n_rows": int(estimator.n_rows_),
        "n_unlabelled": n_unlabelled,
        "skipped_lines": list(skipped_lines),
        "method": estimator.method,
        "k": int(estimator.k_),
        "threshold": float(estimator.threshold_),
        "cutoff": float(estimator.cutoff),
        "expected_extreme_share": float(predictor.expected_share),
        "options": options,
        "warnings": [*warnings, *estimator.warnings_],
        "evidence": estimator.evidence_,
        "fingerprint": fingerprint,
        "libraries": {name: version(name) for name in ("tailwise", "scikit-learn", "numpy")},
    }
    return Model(predictor, schema, card)
