"""The tail index of the latent noise, estimated by profile likelihood."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from tailwise.contract.json_numbers import json_number
from tailwise.contract.messages import finding, verdict_fields

from ._loss import Logistic, StudentT
from ._minimise import minimise
from ._problem import Problem

_GRID = np.exp2(np.arange(-2, 6.5, 0.5))
# Half the 95% point of χ² with one degree of freedom.
_DROP = 1.920729410347062
# Noise shows only in the misclassified rows. With fewer than this many for each coefficient, a
# small ν wins even on logistic noise, by steering the hyperplane around those rows one by one.
_ERRORS_NEEDED = 5
_FALLBACK_DF = 4.0
_UNBOUNDED = (0.0, math.inf)


class DegreesEstimate(NamedTuple):
    """The likeliest ν, its 95% interval, and its log-likelihood less the logistic link's."""

    df: float
    interval: tuple[float, float]
    gain: float

    def to_dict(self) -> dict[str, Any]:
        """Return plain JSON values, with None for an unbounded end, and the finding in words."""
        low, high = self.interval
        # Akaike's criterion charges 1 for the extra parameter.
        preferred, how = ("student_t", "better") if self.gain > 1 else ("logistic", "no better")
        fit = finding("best_loss", preferred, f"Student's t fits {how} than the logistic.")
        is_settled = self.interval != _UNBOUNDED
        if not is_settled:
            text = f"These rows do not settle the tail index; the fit uses df = {self.df:.3g}."
            findings = [finding("loss_tail", "unclear", text)]
        elif high == math.inf:
            text = f"The tail may be light: its index is above {low:.3g} (95%)."
            findings = [finding("loss_tail", "unclear", text), fit]
        else:
            text = f"The tail index is about {self.df:.3g} (95%: {low:.3g} to {high:.3g})."
            findings = [finding("loss_tail", "heavy", text), fit]
        return {
            "df": self.df,
            "interval": [low, json_number(high)],
            "logistic_gain": json_number(self.gain),
            "preferred": preferred if is_settled else None,
            **verdict_fields(*findings),
        }


def estimate_df(problem: Problem, n: float, *, tol: float, max_iter: int) -> DegreesEstimate:
    """Maximise over ν from 1/4 to 64 the penalised likelihood of ``n`` rows, refitted at each ν.

    A spline in log ν joins the fits. An end of the interval that the range does not bound is
    reported as 0 or infinity.
    """

    def risk(df: float) -> float:
        return minimise(problem, StudentT(df), tol=tol, max_iter=max_iter).objective

    logistic = minimise(problem, Logistic(), tol=tol, max_iter=max_iter)
    errors = n * problem.weights @ (problem.rows @ logistic.theta <= 0)
    if errors < _ERRORS_NEEDED * np.count_nonzero(logistic.theta):
        gain = n * (logistic.objective - risk(_FALLBACK_DF))
        return DegreesEstimate(_FALLBACK_DF, _UNBOUNDED, gain)

    log_df, risks = np.log(_GRID), [risk(df) for df in _GRID.tolist()]
    profile = CubicSpline(log_df, risks)
    turns = profile.derivative().roots(extrapolate=False)
    candidates = np.concatenate([log_df[::-1], turns[np.isfinite(turns)]])
    best = candidates[profile(candidates).argmin()]
    least = float(profile(best))

    level = least + _DROP / n
    ends = np.exp(np.append(profile.solve(level, extrapolate=False), best))
    interval = (
        0.0 if risks[0] <= level else float(np.nanmin(ends)),
        math.inf if risks[-1] <= level else float(np.nanmax(ends)),
    )
    return DegreesEstimate(round(math.exp(best), 12), interval, n * (logistic.objective - least))
