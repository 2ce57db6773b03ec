"""Targets that were cut off at a limit: a draw of what each would have been.

The fit then learns the uncut law from the completed targets. The draws come from an accelerated
failure time model of the target's logarithm. Its location and its scale follow held-out predictions
from the columns, which are refitted to each round of draws. Its residuals follow Nelson and Aalen's
estimate, with a log-normal, Burr or generalised gamma tail. The whole sample chooses and fits that
family, unless the tail's own rows reject the fit.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.optimize import minimize

from tailwise.core.arrays import Flags, Floats
from tailwise.core.laws import HUGE

from ._additive import Design
from ._scale import Scale

_ROUNDS, _TREES, _LEAF, _MOST_FITTED = 3, 16, 10, 20_000
_FEWEST = 5
_TAIL_SHARE = 0.2  # of the targets that were not cut off
# In log likelihood: the price of a family's shape, and the gain at which the tail is refitted.
_SHAPE_COST, _REJECTED = 2.0, 4.5
_PREDICTIVE = 4.0  # standard errors of the log-rank test
_GOLDEN = (5**0.5 - 1) / 2  # its multiples are spread evenly, modulo 1
_TINY = 1e-300

_Function = Callable[[Floats, float], Floats]


class _Family(NamedTuple):
    """A standard law with a positive shape. The last function undoes the second."""

    log_density: _Function
    log_survival: _Function
    value_at: _Function
    cost: float = _SHAPE_COST


_FAMILIES = (
    _Family(
        lambda z, _: -(z**2 + np.log(2 * np.pi)) / 2,
        lambda z, _: special.log_ndtr(-z),
        lambda s, _: -special.ndtri_exp(s),
        0.0,
    ),
    _Family(
        lambda z, k: z - (k + 1) * np.logaddexp(0, z - np.log(k)),
        lambda z, k: -k * np.logaddexp(0, z - np.log(k)),
        lambda s, k: np.log(-k * np.expm1(s / k)) - s / k,
    ),
    _Family(
        lambda z, k: (
            k * (np.log(k) + z / k**0.5 - np.exp(z / k**0.5)) - special.gammaln(k) - np.log(k) / 2
        ),
        lambda z, k: np.log(special.gammaincc(k, k * np.exp(z / k**0.5)) + _TINY),
        lambda s, k: k**0.5 * np.log(special.gammainccinv(k, np.exp(s) + _TINY) / k),
    ),
)


class _Sample(NamedTuple):
    """Values, of which some are lower bounds, and the columns of their location and log scale."""

    values: Floats
    is_cut: Flags
    weights: Floats
    locations: Floats
    scales: Floats

    def standardised(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The residuals, and the logarithms of their scales. The last parameter is the shape's."""
        n = self.locations.shape[1]
        logs = self.scales @ parameters[n:-1]
        return (self.values - self.locations @ parameters[:n]) * np.exp(-logs), logs


class Completed(NamedTuple):
    """The uncut targets, and whether the limit says something of them that the columns do not."""

    y: Floats
    is_predictive: bool


@np.errstate(all="ignore")
def complete(design: Design, y: Floats, is_cut: Flags, limits: Floats) -> Completed:
    """The ``design`` does not show the limits. Rows at a point mass take no part."""
    rows = y > y.min()
    if not (is_cut & rows).any():
        return Completed(y, False)
    if np.count_nonzero(rows & ~is_cut) < _FEWEST:  # the limit is all that shows a value's size
        return Completed(y, True)
    scale = Scale.of(np.append(y[~is_cut], y.min())).model_copy(update={"highest": HUGE})
    rows = y > scale.origin if scale.is_amount else y != scale.point_mass
    design, is_cut, u = design.take(rows), is_cut[rows], scale.encode(y)[rows]
    u[is_cut] = scale.transform(y[rows][is_cut] - 0.999 * scale.whole)
    values = np.log(np.sinh(u)) if scale.is_amount else u
    centre, spread = np.median(values), values.std() or 1
    values = (values - centre) / spread

    ranks = np.sort(limits[rows]).searchsorted(limits[rows]) / len(values)
    sizes = scale.transform(np.fmin(limits[rows], np.nanmax(limits)))
    drawn, is_predictive = values, False
    for step in range(_ROUNDS):
        locations, scales = _predictions(design, drawn)
        sample = _Sample(values, is_cut, design.weights, locations, scales)
        if step != 1:  # the test is repeated once the predictions owe little to the limits
            residuals, _ = sample.standardised(_likeliest(_FAMILIES[0], sample)[1])
            is_predictive = _log_rank(residuals, is_cut, ranks, design) > _PREDICTIVE
        if is_predictive:
            sample = sample._replace(locations=np.column_stack([locations, sizes - sizes.mean()]))
        drawn = _draw(sample, _FAMILIES if step == _ROUNDS - 1 else _FAMILIES[1:2])

    drawn = centre + spread * drawn[is_cut]
    found, cut = y.copy(), np.flatnonzero(rows)[is_cut]
    found[cut] = np.fmax(
        scale.decode(np.arcsinh(np.exp(drawn)) if scale.is_amount else drawn), y[cut]
    )
    return Completed(found, is_predictive)


def _predictions(design: Design, values: Floats) -> tuple[Floats, Floats]:
    """A constant, and held-out predictions: of the values, and of their errors' size."""
    line = design.linear(values)
    location = line.held_out + design.trees(values - line.fitted, _TREES, _LEAF)[1]
    sizes = abs(values - location)
    size = design.linear(np.log(sizes + sizes.mean() / 3)).held_out
    ones = np.ones(len(values))
    return np.column_stack([ones, location]), np.column_stack([ones, size - size.mean()])


def _cost(family: _Family, sample: _Sample, parameters: Floats, start: float | None) -> float:
    """Minus the log likelihood, given that each value is above any ``start``."""
    z, logs = sample.standardised(parameters)
    shape, is_cut = np.exp(parameters[-1]), sample.is_cut
    terms = family.log_density(z, shape) - logs
    terms[is_cut] = family.log_survival(z[is_cut], shape)
    if start is not None:
        terms -= family.log_survival((start - parameters[:1]) / np.exp(parameters[1]), shape)
    return float(-sample.weights @ np.fmax(terms, -1e3))


def _likeliest(
    family: _Family, sample: _Sample, start: float | None = None
) -> tuple[float, Floats]:
    """The least cost, and its parameters. A weak prior steadies those that the rows leave free."""
    step = 1 + len(sample.values) // _MOST_FITTED
    some = _Sample._make(part[::step] for part in sample)
    prior = np.zeros(sample.locations.shape[1] + sample.scales.shape[1] + 1)
    prior[1] = start is None
    precision = np.append(np.full(len(prior) - 1, 0.1), 0.3)

    def cost(parameters: Floats) -> float:
        penalty = precision @ (parameters - prior) ** 2 / 2
        return (_cost(family, some, parameters, start) + penalty / step) / len(some.values)

    found = minimize(cost, prior, method="L-BFGS-B", bounds=[(-6, 6)] * len(prior)).x
    return _cost(family, sample, found, start) + family.cost, found


def _draw(sample: _Sample, families: tuple[_Family, ...]) -> Floats:
    """The values, with a draw in place of each lower bound. The draws are stratified."""
    fits = [(*_likeliest(family, sample), family) for family in families]
    _, parameters, family = min(fits, key=lambda fit: fit[0])
    (z, logs), is_cut = sample.standardised(parameters), sample.is_cut
    start = float(np.quantile(z[~is_cut], 1 - _TAIL_SHARE, method="lower"))

    ones, outer = np.ones((np.count_nonzero(z > start), 1)), z > start
    tail = _Sample(z[outer], is_cut[outer], sample.weights[outer], ones, ones)
    law = np.array([0, 0, parameters[-1]])
    if len(families) > 1 and outer.any():
        fits = [(*_likeliest(each, tail, start), each) for each in families]
        cost, refitted, other = min(fits, key=lambda fit: fit[0])
        if cost < _cost(family, tail, law, start) - _REJECTED:
            law, family = refitted, other

    def log_survival(x: Floats) -> Floats:
        return family.log_survival((x - law[0]) / np.exp(law[1]), np.exp(law[2]))

    knots, hazards = _cumulative_hazard(z, is_cut, sample.weights)
    bounds, at_start = z[is_cut], np.interp(start, knots, hazards)
    offset = at_start + log_survival(np.array([start]))
    reached = np.where(
        bounds > start, offset - log_survival(bounds), np.interp(bounds, knots, hazards)
    )
    reached[np.argsort(-bounds)] -= np.log((0.5 + _GOLDEN * np.arange(len(bounds))) % 1)
    far = law[0] + np.exp(law[1]) * family.value_at(offset - reached, np.exp(law[2]))
    residuals = np.where(reached > at_start, far, np.interp(reached, hazards, knots))
    found = sample.values.copy()
    found[is_cut] += np.exp(logs[is_cut]) * np.fmin(np.fmax(residuals - bounds, 0), 1e3)
    return found


def _cumulative_hazard(z: Floats, is_cut: Flags, weights: Floats) -> tuple[Floats, Floats]:
    """The values that were not cut off, in order, and Nelson and Aalen's estimate at each."""
    order = np.argsort(z, kind="stable")
    seen, at_risk = ~is_cut[order], np.cumsum(weights[order][::-1])[::-1]
    return z[order][seen], np.cumsum((weights[order] / at_risk)[seen])


def _log_rank(z: Floats, is_cut: Flags, ranks: Floats, design: Design) -> float:
    """By how many standard errors the residuals go with the limits' ranks."""
    order = np.argsort(-z, kind="stable")
    weights, ranks, seen = design.weights[order], ranks[order], ~is_cut[order]
    scores = seen * weights * (ranks - np.cumsum(weights * ranks) / np.cumsum(weights))
    return float(
        abs(scores.sum()) / (np.linalg.norm(np.bincount(design.clusters[order], scores)) + 1e-6)
    )
