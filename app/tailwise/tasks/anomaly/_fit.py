"""Fitting a detector: what is usual, and the p-values of held-out rows."""

from dataclasses import replace
from typing import Any

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import counted
from tailwise.contract.options import FALSE_ALARM_RATE
from tailwise.core.blend import Member
from tailwise.fitting import HeldOut, Method, Regions, TrainingRows, count_k
from tailwise.system.progress import Progress

from .._task import Fit
from ._calibration import Calibration
from ._evidence import gather_evidence
from ._scorer import VIEW, fit_scorer

_FEWEST_ROWS = 4
_RANK_STEPS = 400  # on each side of a column, however many rows it has


def fit_detector(task: Any, rows: TrainingRows, method: Method, progress: Progress) -> Fit:
    """One scorer answers in both regions."""
    _check(method, n := len(rows.X))
    rows, k = replace(rows, rank_steps=_RANK_STEPS), count_k(method.k, n)
    progress(0.4, "scoring held-out rows")
    scorer, held_out, scores = fit_scorer(rows)
    calibration = Calibration.fit(scores, rows.sample.weights[held_out])

    progress(0.8, "describing the extreme rows")
    rate, blend = method.false_alarm_rate or FALSE_ALARM_RATE, (Member(1.0, VIEW, scorer),)
    counts = scorer.nearest.points.shape[1], len(held_out)
    evidence = gather_evidence(rows, rows.threshold(k), calibration, rate, *counts)
    fitted = task.model_copy(update={"calibration": calibration})
    regions = Regions(k, blend, None, (), HeldOut())
    notices = calibration.about_rate(rate)
    return Fit(fitted, rows, regions, evidence, notices, rate, held_out=scores[:, None])


def _check(method: Method, n_rows: int) -> None:
    if not method.is_auto:
        raise InvalidInputError(
            'method="angular" learns from labels, and task="anomaly" has none; leave it out.',
            "invalid_option",
        )
    if method.k == "cv":
        raise InvalidInputError(
            'k="cv" needs labels; give a count of rows, or a share of them.', "invalid_k"
        )
    if n_rows < _FEWEST_ROWS:
        raise InvalidInputError(
            f"There is too little to learn from in {counted(n_rows, 'sample')}; give at least "
            f"{_FEWEST_ROWS} rows, and better several hundred.",
            "too_few_rows",
        )
