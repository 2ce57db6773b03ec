"""What a model must satisfy before a kernel sees it.

Kernels check no index, so these checks are all that stands between a model file and a crash. A
model that passes gives finite outputs for every row, after a bounded amount of work.
"""

import math

import numpy as np

from tailwise.core.arrays import Floats
from tailwise.core.blend import Blend
from tailwise.core.geometry import CLIP, NORMS, Geometry
from tailwise.core.imputer import GRID, MOST_CELLS, MOST_PREDICTORS, Imputer
from tailwise.core.laws import HUGE, MAX_RANK, Laws
from tailwise.core.margins import BOTH, UPPER, Margins
from tailwise.core.overlap import MOST_PROBES, Digest
from tailwise.core.quantiles import PROBABILITIES
from tailwise.core.ramps import Ramps
from tailwise.core.views import VIEWS

from .learners._base import StoredLearner, is_partition, require

MAX_COLUMNS = 2**20
MAX_MEMBERS = 64
# The most that a region may spend on one row, in multiplications: about a tenth of a second.
MAX_WORK = 2**27


def check_geometry(geometry: Geometry) -> None:
    centre, spread = geometry.centre, geometry.spread
    require(geometry.norm in NORMS, "the norm is unknown")
    require(1 <= len(centre) <= MAX_COLUMNS, f"a model has 1 to {MAX_COLUMNS:,} columns")
    require(centre.shape == spread.shape, "centres and spreads differ in number")
    require(abs(centre) <= CLIP, "a column's centre is out of range")
    require((spread >= 1 / CLIP) & (spread <= 2 * CLIP), "a column's spread is out of range")
    require(1 <= geometry.reach < math.inf, "the reach is not a radius")
    _check_margins(geometry.margins, len(centre))
    if geometry.margins.laws is not None:
        _check_laws(geometry.margins.laws, len(geometry.margins.columns))
    if (extent := geometry.extent) is not None:
        require(extent.shape == (2, len(centre)), "the columns' ranges have the wrong shape")
        require(np.isfinite(extent) & (extent[0] <= extent[1]), "a column's range is unsound")
    if geometry.hidden is not None:
        require(0 <= geometry.hidden < len(centre), "the hidden column does not exist")
    if geometry.imputer is not None:
        _check_imputer(geometry.imputer, len(centre))
    if (signs := geometry.monotone) is not None:
        require(signs.shape == centre.shape, "the monotone signs and the columns differ in number")
        require(np.isin(signs, (-1, 0, 1)), "a monotone sign is not 1, 0 or -1")


def _check_margins(margins: Margins, n_features: int) -> None:
    columns, sides, starts = margins.columns, margins.sides, margins.starts
    knots, below, upto = margins.knots, margins.below, margins.upto
    require(len(columns) == len(sides) == len(starts) - 1, "the rank tables differ in number")
    require((columns >= 0) & (columns < n_features), "a ranked column does not exist")
    require(columns[:-1] < columns[1:], "the ranked columns are out of order")
    require((sides >= UPPER) & (sides <= BOTH), "a column's side is unknown")
    require(len(knots) == len(below) == len(upto), "knots and counts differ in number")
    require(is_partition(starts, len(knots)), "a rank table lies outside its array")
    require(np.isfinite(knots), "a knot is not finite")
    require((below >= 0) & (below < upto), "a knot has no training value")
    same_column = np.diff(np.repeat(columns, np.diff(starts))) == 0
    ascending = (knots[:-1] < knots[1:]) & (upto[:-1] <= below[1:])
    require(ascending[same_column], "a rank table is out of order")


def _check_laws(laws: Laws, n_ranked: int) -> None:
    require(laws.table.shape == (len(laws.slots), 7), "the power laws have the wrong shape")
    require((laws.slots >= 0) & (laws.slots < n_ranked), "a power law's column does not exist")
    require(np.bincount(laws.slots) <= 2, "a column has more than two power laws")
    require(np.isfinite(laws.table), "a power law is not finite")
    sign, _, offset, index, rank, _, span = laws.table.T
    require(abs(sign) == 1, "a power law's side is unknown")
    require((offset > 0) & (index > 0) & (span > 0) & (rank >= 1), "a power law does not rise")
    require(0 <= laws.floor <= 2 * MAX_COLUMNS * MAX_RANK, "the floor is not a rank")


def _check_imputer(imputer: Imputer, n_features: int) -> None:
    """Estimates are read from the quantiles, so only the quantiles' values need checking."""
    precision, indicated = imputer.precision, imputer.indicated
    lengths = {len(imputer.mean), len(imputer.deviation), len(precision)}
    require(lengths == {n_features}, "the imputer has the wrong number of columns")
    shapes = {imputer.quantiles.shape, imputer.scores.shape}
    require(shapes == {(n_features, len(GRID))}, "the imputer's tables have the wrong shape")
    require(abs(imputer.quantiles) <= HUGE, "a quantile is out of range")
    is_small = 1 <= precision.shape[1] <= MOST_PREDICTORS and precision.size <= MOST_CELLS
    require(is_small, "the imputer's blocks are empty or too large")
    require((indicated >= 0) & (indicated < n_features), "an indicated column does not exist")
    require(indicated[:-1] < indicated[1:], "the indicated columns are out of order")


def check_ramps(ramps: Ramps, n_members: int, n_outputs: set[int]) -> None:
    for weights, span in ((ramps.inner, ramps.inner_span), (ramps.outer, ramps.outer_span)):
        require(len(weights) == n_members, "a ramp's weights and the members differ in number")
        _check_weights(weights)
        _check_span(*span)
    if ramps.widening:
        require(n_outputs == {len(PROBABILITIES)}, "only quantiles can be widened")
        require(0 <= ramps.widening.deviation <= CLIP, "the widening is out of range")
        _check_span(*ramps.widening.span)


def _check_span(start: float, end: float) -> None:
    require(start == end == 0 or 1 <= start <= end < math.inf, "a ramp's span is not of radii")


def check_digest(digest: Digest) -> None:
    require(len(digest.words) > 0, "the digest is empty")
    require(1 <= digest.n_probes <= MOST_PROBES, f"a digest has 1 to {MOST_PROBES} probes")
    require(0 <= digest.chance <= 1, "the digest's chance is not between 0 and 1")


def _check_weights(weights: Floats) -> None:
    require((weights >= 0) & (weights <= 1), "a member's weight is not between 0 and 1")
    require(math.isclose(weights.sum(), 1), "the members' weights do not sum to one")


def check_blend(blend: Blend, geometry: Geometry) -> set[int]:
    """Check a region's members, and give their numbers of outputs."""
    require(1 <= len(blend) <= MAX_MEMBERS, f"a region has 1 to {MAX_MEMBERS} members")
    _check_weights(np.array([member.weight for member in blend]))

    no_rows = geometry.for_learners(geometry.place(np.empty((0, len(geometry.centre)))))
    work, n_outputs = 0, set()
    for _, view, scorer in blend:
        assert isinstance(scorer, StoredLearner)
        require(view in VIEWS, "a member's view is unknown")
        require(view != "raw" or scorer.takes_missing, "only trees take missing values")
        require((view == "given") == scorer.takes_given, "only a base model takes the given values")
        empty = VIEWS[view](geometry, no_rows)
        work += empty.shape[1] + scorer.check(empty.shape[1])
        require(work <= MAX_WORK, f"one row would take more than {MAX_WORK:,} operations")
        n_outputs.add(scorer(empty).shape[1])
    return n_outputs
