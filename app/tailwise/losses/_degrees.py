"""The tail index of the latent noise, estimated by profile likelihood."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from ._loss import Logistic, StudentT
from ._minimise import minimise
from ._problem import Problem
from ._values import json_number

_GRID = np.exp2(np.arange(-2, 6.5, 0.5))
# Half the 95% point of χ² with one degree of freedom.
_DROP = 1.920729410347062


class DegreesEstimate(NamedTuple):
    """The likeliest ν, its 95% interval, and its log-likelihood less the logistic link's."""

    df: float
    interval: tuple[float, float]
    gain: float

    def to_dict(self) -> dict[str, Any]:
        """Return plain JSON values, with None for an unbounded end, and the finding in words."""
        low, high = self.interval
        # Akaike's criterion charges 1 for the extra parameter.
        fat = self.gain > 1
        if low == 0 and high == math.inf:
            found = "These rows do not settle the tail index"
        elif high == math.inf:
            found = f"The tail index is above {low:.3g} (95% interval), and the tail may be light"
        else:
            found = f"The tail index is about {self.df:.3g} (95% interval {low:.3g} to {high:.3g})"
        return {
            "df": self.df,
            "interval": [low, json_number(high)],
            "logistic_gain": json_number(self.gain),
            "preferred": "student_t" if fat else "logistic",
            "verdict": f"{found}, and Student's t fits "
            f"{'better' if fat else 'no better'} than the logistic link.",
        }


def estimate_df(problem: Problem, n: float, *, tol: float, max_iter: int) -> DegreesEstimate:
    """Maximise over ν from 1/4 to 64 the penalised likelihood of ``n`` rows, refitted at each ν.

    A spline in log ν joins the fits. An end of the interval that the range does not bound is
    reported as 0 or infinity.
    """
    losses = [Logistic(), *(StudentT(float(df)) for df in _GRID)]
    logistic, *risks = (
        minimise(problem, loss, tol=tol, max_iter=max_iter).objective for loss in losses
    )
    log_df = np.log(_GRID)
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
    if logistic < problem.weights.min() * math.log(2):
        interval = (0.0, math.inf)  # A hyperplane separates the rows, so they show no noise.
    return DegreesEstimate(round(math.exp(best), 6), interval, n * (logistic - least))
