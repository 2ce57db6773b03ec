"""What a model must satisfy before a kernel sees it.

Kernels check no index, so these checks are all that stands between a model file and a crash. A
model that passes gives a probability for every row, after a bounded amount of work.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from tailwise.extremes._blend import Blend
from tailwise.extremes._compiled import Floats, Integers
from tailwise.extremes._geometry import CLIP, NORMS, Geometry
from tailwise.extremes._imputer import GRID, MOST_CELLS, MOST_PREDICTORS, Imputer
from tailwise.extremes._laws import HUGE, MAX_RANK, Laws
from tailwise.extremes._margins import BOTH, UPPER, Margins
from tailwise.extremes._ramps import Ramps
from tailwise.extremes._views import VIEWS
from tailwise.extremes._vote import Vote

from ._linear import Linear
from ._trees import Trees

if TYPE_CHECKING:
    from ._predictor import Predictor

MAX_COLUMNS = 2**20
MAX_MEMBERS = 64
# The most that a region may spend on one row, in multiplications: about a tenth of a second.
MAX_WORK = 2**27
_WORK_PER_TREE_STEP = 32
# Times a clipped value, and summed over a row, a coefficient this large is still finite.
_MAX_COEFFICIENT = 1e250


def check_predictor(predictor: Predictor) -> None:
    """Raise ValueError, saying what is wrong, unless the predictor is safe to run."""
    _check_geometry(predictor.geometry)
    _require(0 <= predictor.threshold < math.inf, "the threshold is not a radius")
    _require(0 <= predictor.expected_share <= 1, "the extreme share is not between 0 and 1")
    for blend in (predictor.extreme, predictor.bulk):
        _check_blend(blend, predictor.geometry)
    if predictor.ramps is not None:
        _check_ramps(predictor.ramps, len(predictor.extreme))


def _require(condition: Any, problem: str) -> None:
    if not np.all(condition):
        raise ValueError(problem)


def _is_partition(starts: Integers, length: int) -> bool:
    """Whether ``starts`` cuts an array of this length into consecutive slices."""
    ascending = (starts[:-1] <= starts[1:]).all()
    return bool(len(starts) and starts[0] == 0 and starts[-1] == length and ascending)


def _check_geometry(geometry: Geometry) -> None:
    centre, spread = geometry.centre, geometry.spread
    _require(geometry.norm in NORMS, "the norm is unknown")
    _require(1 <= len(centre) <= MAX_COLUMNS, f"a model has 1 to {MAX_COLUMNS:,} columns")
    _require(centre.shape == spread.shape, "centres and spreads differ in number")
    _require(abs(centre) <= CLIP, "a column's centre is out of range")
    _require((spread >= 1 / CLIP) & (spread <= 2 * CLIP), "a column's spread is out of range")
    _require(1 <= geometry.reach < math.inf, "the reach is not a radius")
    _check_margins(geometry.margins, len(centre))
    if geometry.margins.laws is not None:
        _check_laws(geometry.margins.laws, len(geometry.margins.columns))
    if (extent := geometry.extent) is not None:
        _require(extent.shape == (2, len(centre)), "the columns' ranges have the wrong shape")
        _require(np.isfinite(extent) & (extent[0] <= extent[1]), "a column's range is unsound")
    if geometry.imputer is not None:
        _check_imputer(geometry.imputer, len(centre))


def _check_margins(margins: Margins, n_features: int) -> None:
    columns, sides, starts = margins.columns, margins.sides, margins.starts
    knots, below, upto = margins.knots, margins.below, margins.upto
    _require(len(columns) == len(sides) == len(starts) - 1, "the rank tables differ in number")
    _require((columns >= 0) & (columns < n_features), "a ranked column does not exist")
    _require(columns[:-1] < columns[1:], "the ranked columns are out of order")
    _require((sides >= UPPER) & (sides <= BOTH), "a column's side is unknown")
    _require(len(knots) == len(below) == len(upto), "knots and counts differ in number")
    _require(_is_partition(starts, len(knots)), "a rank table lies outside its array")
    _require(np.isfinite(knots), "a knot is not finite")
    _require((below >= 0) & (below < upto), "a knot has no training value")
    same_column = np.diff(np.repeat(columns, np.diff(starts))) == 0
    ascending = (knots[:-1] < knots[1:]) & (upto[:-1] <= below[1:])
    _require(ascending[same_column], "a rank table is out of order")


def _check_laws(laws: Laws, n_ranked: int) -> None:
    _require(laws.table.shape == (len(laws.slots), 7), "the power laws have the wrong shape")
    _require((laws.slots >= 0) & (laws.slots < n_ranked), "a power law's column does not exist")
    _require(np.bincount(laws.slots) <= 2, "a column has more than two power laws")
    _require(np.isfinite(laws.table), "a power law is not finite")
    sign, _, offset, index, rank, _, span = laws.table.T
    _require(abs(sign) == 1, "a power law's side is unknown")
    _require((offset > 0) & (index > 0) & (span > 0) & (rank >= 1), "a power law does not rise")
    _require(0 <= laws.floor <= 2 * MAX_COLUMNS * MAX_RANK, "the floor is not a rank")


def _check_imputer(imputer: Imputer, n_features: int) -> None:
    """An estimate is read from the quantiles, so no other number can make it unsound."""
    precision, indicated = imputer.precision, imputer.indicated
    lengths = {len(imputer.mean), len(imputer.deviation), len(precision)}
    _require(lengths == {n_features}, "the imputer has the wrong number of columns")
    shapes = {imputer.quantiles.shape, imputer.scores.shape}
    _require(shapes == {(n_features, len(GRID))}, "the imputer's tables have the wrong shape")
    _require(abs(imputer.quantiles) <= HUGE, "a quantile is out of range")
    is_small = 1 <= precision.shape[1] <= MOST_PREDICTORS and precision.size <= MOST_CELLS
    _require(is_small, "the imputer's blocks are empty or too large")
    _require((indicated >= 0) & (indicated < n_features), "an indicated column does not exist")
    _require(indicated[:-1] < indicated[1:], "the indicated columns are out of order")


def _check_ramps(ramps: Ramps, n_members: int) -> None:
    for weights, (start, end) in ((ramps.inner, ramps.inner_span), (ramps.outer, ramps.outer_span)):
        _require(len(weights) == n_members, "a ramp's weights and the members differ in number")
        _check_weights(weights)
        _require(start == end == 0 or 1 <= start <= end < math.inf, "a ramp's span is not of radii")


def _check_weights(weights: Floats) -> None:
    _require((weights >= 0) & (weights <= 1), "a member's weight is not between 0 and 1")
    _require(math.isclose(weights.sum(), 1), "the members' weights do not sum to one")


def _check_blend(blend: Blend, geometry: Geometry) -> None:
    _require(1 <= len(blend) <= MAX_MEMBERS, f"a region has 1 to {MAX_MEMBERS} members")
    _check_weights(np.array([member.weight for member in blend]))

    no_rows = geometry.place(np.empty((0, len(geometry.centre))))
    work = 0
    for _, view, scorer in blend:
        _require(view in VIEWS, "a member's view is unknown")
        _require(view != "raw" or isinstance(scorer, Trees), "only trees take missing values")
        width = VIEWS[view](geometry, no_rows).shape[1]
        work += width + _CHECKS[type(scorer)](scorer, width)
        _require(work <= MAX_WORK, f"one row would take more than {MAX_WORK:,} operations")


def _check_trees(trees: Trees, width: int) -> int:
    nodes, starts = trees.nodes, trees.starts
    _require(nodes.shape[1] == 2 and 0 < len(nodes) < 2**32, "the nodes have the wrong shape")
    _require(_is_partition(starts, len(nodes)), "a tree lies outside its array")
    _require(starts[:-1] < starts[1:], "a tree has no nodes")

    numbers, links = nodes.view(np.float32)[:, 0], nodes[:, 1]
    _require(np.isfinite(numbers), "a threshold or a leaf is not finite")
    if trees.baseline is None:
        _require((links != 0) | ((numbers >= 0) & (numbers <= 1)), "a leaf is not a probability")
    else:
        _require(math.isfinite(trees.baseline), "the baseline is not finite")

    steps = trees.longest_walk(width)
    _require(steps >= 0, "a node points outside its tree or its row")
    return _WORK_PER_TREE_STEP * steps


def _check_vote(vote: Vote, width: int) -> int:
    m = len(vote.labels)
    _require(vote.points.shape == (width, m), "the neighbours have the wrong shape")
    _require(len(vote.weights) == m, "neighbours and weights differ in number")
    _require(1 <= vote.k <= m, "there are fewer neighbours than votes")
    _require(vote.p in (1, 2), "the distance is unknown")
    _require(np.isfinite(vote.points), "a neighbour is not finite")
    _require((vote.weights >= 1 / CLIP) & (vote.weights <= 1), "a weight is out of range")
    return m * (width + vote.k.bit_length())


def _check_linear(linear: Linear, width: int) -> int:
    link = linear.link
    _require(len(linear.coef) == width, "coefficients and columns differ in number")
    numbers = np.append(linear.coef, [linear.intercept, link.scale, link.offset])
    _require(abs(numbers) <= _MAX_COEFFICIENT, "a coefficient is out of range")
    _require(link.name != "student_t" or 0 < (link.df or 0) < math.inf, "the link has no df")
    return width


# Each returns the most work that its scorer can do for one row.
_CHECKS: dict[type, Any] = {Trees: _check_trees, Vote: _check_vote, Linear: _check_linear}
