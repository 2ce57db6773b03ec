"""The parts of the evidence and of an evaluation that differ by task only in their loss's name."""

from typing import Any

import numpy as np

from tailwise.contract.messages import (
    Finding,
    verdict_fields,
)
from tailwise.core.arrays import Floats, Integers
from tailwise.fitting import (
    FEW_OF_A_CLASS,
    FEW_ROWS,
    Difference,
    Estimate,
    ExtrapolationTrial,
    HeldOut,
    LossByK,
    Predictions,
    Sample,
    Training,
)

from . import _findings

# Held-out rows are scored by other fits than the final one, each of which learnt from the other
# folds' labels. So a figure varies by more than its rows alone would show.
_INFLATION = 2.0


def held_out_sample(training: Training, rows: Integers) -> Sample:
    """The weights and clusters of training rows that were held out."""
    return training.sample.take(rows)._replace(inflation=_INFLATION)


def with_intervals(estimates: dict[str, Estimate]) -> dict[str, Any]:
    """Each figure under its name, and then its interval."""
    return {
        key: value
        for name, estimate in estimates.items()
        for key, value in zip((name, f"{name}_interval"), estimate, strict=True)
    }


def of_fit(training: Training, held_out: HeldOut) -> Any:
    """The evidence's ``monotone``, ``extrapolation``, ``candidates`` and ``k_curve``."""
    key, ours, free = training.objective.loss_key, held_out.predictions, held_out.unconstrained
    candidates = [
        {"name": candidate.name, "sees": candidate.sees}
        | with_intervals({key: loss})
        | {"weight": weight, "outer_weight": outer}
        for candidate, loss, weight, outer in held_out.candidates
    ]
    return {
        "monotone": _monotone(training, ours, free) if ours and free else None,
        "extrapolation": held_out.trial and _extrapolation(training, held_out.trial),
        "candidates": candidates,
        "k_curve": held_out.k_curve and _k_curve(held_out.k_curve, key),
    }


def beside_forest(found: Difference, key: str) -> dict[str, Any]:
    """A model's loss of that name, and an ordinary forest's."""
    estimates = {key: found.loss, f"forest_{key}": found.baseline, "gain": found.gain}
    return {"outcome": found.outcome, "n": found.n} | with_intervals(estimates)


def of_versions(
    versions: list[int], everywhere: Difference, extreme: Difference, key: str, loss: str
) -> tuple[dict[str, Any], Finding]:
    """The second version beside the first, and a conclusion that is the same from either side."""
    better, conclusion = _findings.about_versions(versions, everywhere, extreme, loss)
    return {
        "version": versions[1],
        "paired": {"all": _paired(everywhere, key), "extreme": _paired(extreme, key)},
        "better": better,
    }, conclusion


def _paired(found: Difference, key: str) -> dict[str, Any]:
    losses = {key: found.loss[0], f"other_{key}": found.baseline[0]}
    return {"outcome": found.outcome, "n": found.n} | losses | with_intervals({"gain": found.gain})


def _extrapolation(training: Training, trial: ExtrapolationTrial) -> dict[str, Any]:
    found = Difference(trial.outcome, trial.n, trial.loss, trial.forest_loss, trial.gain)
    conclusion = _findings.about_trial(trial, training.objective.loss_name, bool(training.base))
    figures = beside_forest(found, training.objective.loss_key) | {"n_train": trial.n_train}
    return figures | verdict_fields(conclusion)


def _k_curve(curve: LossByK, key: str) -> dict[str, Any]:
    means, intervals = map(list, zip(*curve.losses, strict=True))
    losses = {key: means, f"{key}_interval": intervals, f"plain_{key}": curve.plain_loss}
    return {"k": curve.ks} | losses | {"n": curve.n}


def _monotone(training: Training, ours: Predictions, free: Predictions) -> dict[str, Any]:
    rows, own, other = np.intersect1d(ours.rows, free.rows, return_indices=True)
    everywhere, extreme = (
        _compare(training, ours.routed[own[part]], free.routed[other[part]], rows[part])
        for part in (ours.uniform[own], ours.extreme[own])
    )
    key, loss = training.objective.loss_key, training.objective.loss_name
    verdict = verdict_fields(*_findings.about_monotone(everywhere, extreme, loss))
    return {**verdict, **_cost(everywhere, key), "extreme": _cost(extreme, key)}


def _compare(training: Training, outputs: Floats, baseline: Floats, rows: Integers) -> Difference:
    found = training.compare(outputs, baseline, rows, _INFLATION)
    n_rarest = training.objective.count_rarest(training.y[rows])
    is_short = len(rows) < FEW_ROWS or n_rarest < FEW_OF_A_CLASS
    return found._replace(outcome="too_few") if is_short else found


def _cost(found: Difference, key: str) -> dict[str, Any]:
    gain, interval = found.gain
    return {
        "n": found.n,
        key: found.loss[0],
        f"unconstrained_{key}": found.baseline[0],
        "cost": gain and -gain,
        "cost_interval": interval and [-interval[1], -interval[0]],
    }
