"""Actual against expected totals, of the target or of a layer of it.

A total of heavy-tailed values is skewed, and is most often short for want of one large value. So
its interval is Fay and Feuer's (1997): from gamma laws, of which the upper has one more value as
large as the largest. A total that may be negative gets Student's interval.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import gammaincinv

from tailwise.contract.messages import Finding, figure, finding, layer_name
from tailwise.core.arrays import Floats
from tailwise.fitting import FEW_ROWS, Sample

from ._distributions import Distributions
from ._verdict import Figures

_FAR = 1.05  # totals balance unless their ratio is surely off, and by this factor
_DOUBTFUL = 1.2  # a ratio that is off by this factor, though not surely, is unclear


def balances(
    y: Floats, sample: Sample, predicted: Distributions, layers: Sequence[Sequence[float]] | None
) -> tuple[Figures, list[Finding]]:
    """The fields ``balance`` and ``layer_balances``, and a finding for each of the first few."""
    own = _balance(y, predicted.mean(), sample, None)
    of_layers: list[Any] = [
        _balance(
            (y - low).clip(0, width), predicted.layers([(low, width)])[:, 0], sample, [low, width]
        )
        for low, width in layers or ()
    ]
    findings = [*map(_about, [own, *of_layers[:3]])] if len(y) >= FEW_ROWS else []
    return {"balance": own, "layer_balances": of_layers}, findings


@np.errstate(over="ignore", invalid="ignore")
def _balance(
    actual: Floats, expected: Floats, sample: Sample, layer: list[float] | None
) -> Figures | None:
    sample = sample._replace(weights=sample.weights / sample.weights.mean())
    if not np.isfinite(sample.weights @ (abs(actual) + abs(expected))):
        return None
    # One more large value could lie in any tenth, and a typical one is about this large.
    above = np.maximum(actual - expected, 0)
    if above.any():
        step = np.average(above, weights=above / above.max())
    else:
        step = layer[1] if layer else 0.0
    # The row in the middle of a run of ties places them all.
    ordered = np.sort(expected)
    ranks = ordered.searchsorted(expected) + ordered.searchsorted(expected, "right")
    tenths = 5 * ranks // len(ranks)
    parts = [np.full(len(ranks), True), *(tenths == tenth for tenth in np.unique(tenths))]
    whole, *by_tenth = (_totals(actual[p], expected[p], sample.take(p), step) for p in parts)
    return whole | {"layer": layer, "tenths": by_tenth}


def _totals(actual: Floats, expected: Floats, sample: Sample, step: float) -> Figures:
    """The fields of ``Totals``. One more large value adds at least ``step``."""
    total, foreseen = float(sample.weights @ actual), float(sample.weights @ expected)
    found: Figures = {"n": len(actual), "actual": total, "expected": foreseen}
    found |= dict.fromkeys(["ratio", "ratio_interval", "balances"])
    if not (foreseen > 0 and np.isfinite(ratio := total / foreseen)):
        return found
    shares = (actual - ratio * expected) / foreseen
    if (spread := sample.mean(sample.weights.sum() * shares, -np.inf, np.inf)[1]) is None:
        return found | {"ratio": ratio}
    half = (spread[1] - spread[0]) / 2
    interval = [ratio - half, ratio + half]
    if actual.min() >= 0:
        more = max((sample.weights * shares).max(), step / foreseen)
        upper = _gamma(ratio + more, np.hypot(half / 1.96, more), 0.975)
        interval = [_gamma(ratio, half / 1.96, 0.025), upper]
    if not np.isfinite(interval).all():
        return found | {"ratio": ratio}
    is_off = (interval[0] > 1 and ratio > _FAR) or (interval[1] < 1 and ratio < 1 / _FAR)
    is_doubtful = len(actual) < FEW_ROWS or not (is_off or 1 / _DOUBTFUL < ratio < _DOUBTFUL)
    balances = None if is_doubtful else not is_off
    return found | {"ratio": ratio, "ratio_interval": interval, "balances": balances}


def _gamma(mean: float, deviation: float, probability: float) -> float:
    """A quantile of the gamma law with these moments."""
    if not (mean and deviation > 1e-9 * mean):
        return float(mean)
    shape = (mean / deviation) ** 2
    return float(gammaincinv(shape, probability) * mean / shape)


def _about(balance: Figures | None) -> Finding:
    if balance is None:
        return finding("balance", "no_mean", "The fitted tail is too heavy to have a mean.")
    topic, subject = "balance", "The means"
    if layer := balance["layer"]:
        topic, subject = "layer_balance", f"The costs of {layer_name(layer)}"
    outcome, claim = {
        True: ("holds", "add up"),
        False: ("fails", "do not add up"),
        None: ("unclear", "may or may not add up"),
    }[balance["balances"]]
    text = f"{subject} {claim}: the total is {figure(balance['actual'])}, where "
    text += f"{figure(balance['expected'])} was expected"
    if interval := balance["ratio_interval"]:
        text += f", a ratio of {balance['ratio']:.2f} ({interval[0]:.2f} to {interval[1]:.2f})"
    return finding(topic, outcome, f"{text}.")
