"""The notices of a fit about its columns and its regions."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from tailwise.contract.messages import (
    Notice,
    listed,
    notice,
)
from tailwise.core.arrays import Flags, Integers
from tailwise.core.geometry import Geometry
from tailwise.core.margins import BOTH, LOWER, UPPER, Margins

from ._results import Regions
from ._training_rows import TrainingRows

_MOST_NAMES = 8


def about_training(training: TrainingRows, regions: Regions) -> Iterator[Notice]:
    """Every notice about the columns and the regions."""
    geometry, names = training.geometry, training.names
    in_radius = np.isin(np.arange(len(names)), geometry.margins.columns)
    yield from _about_gaps(geometry, names)
    yield from about_columns(geometry.margins, training.sides, in_radius, names)
    sees_single = any(member.view != "given" for member in regions.bulk)
    yield from _about_precision(geometry, names) if sees_single else ()
    yield from _about_region(training, regions.k)
    yield from regions.notices


def about_columns(
    margins: Margins, sides: Integers, in_radius: Flags, names: list[str]
) -> Iterator[Notice]:
    """Columns that were meant for the radius but have no tail, or have a capped one."""
    if flat := [names[j] for j in np.flatnonzero((sides != 0) & ~in_radius)]:
        text = f"Columns with no more than two values stay out of the radius: {_listed(flat)}."
        yield notice("two_valued_columns", text, flat)

    if caps := [(names[j], value, count) for j, value, count in _caps(margins) if in_radius[j]]:
        capped = _listed(f"{name} ({count:,} rows at {value:g})" for name, value, count in caps)
        effect = (
            "The radius leaps for a value just past a cap"
            if margins.laws is None
            else "Rows at a cap share one rank, however large they really were"
        )
        text = (
            f"Some columns look capped, since their most extreme value is much repeated: {capped}. "
            f'{effect}; if that is unwanted, set the tails of that column to "none" or to its '
            "other side."
        )
        yield notice("capped_columns", text, (name for name, *_ in caps), ["tails"])


def _about_gaps(geometry: Geometry, names: list[str]) -> Iterator[Notice]:
    """Columns in which the model may learn from a value being missing."""
    if indicated := [names[j] for j in geometry.indicated]:
        text = (
            f"Missing values are common or informative in some columns: {_listed(indicated)}. "
            "The model may take a gap there as evidence in itself."
        )
        yield notice("informative_gaps", text, indicated)


def _about_precision(geometry: Geometry, names: list[str]) -> Iterator[Notice]:
    """Columns whose values run together in float32, or within the 1e-7 that trees call a tie."""
    varies = geometry.limits[0] < geometry.limits[1]
    is_fine = geometry.spread < 1e-6 * np.maximum(abs(geometry.centre), 1)
    if blurred := [names[j] for j in np.flatnonzero(varies & is_fine)]:
        text = (
            f"The bulk model may not tell apart the values of some columns: {_listed(blurred)}. It "
            "sees about seven digits, and sizes from 1e-7 to 1e30; shift or rescale those columns."
        )
        yield notice("low_precision", text, blurred)


def _about_region(training: TrainingRows, k: int) -> Iterator[Notice]:
    """An extreme region that is empty, out of any one column's reach, or blind to some rows."""
    geometry, rows, threshold = training.geometry, training.rows, training.threshold(k)
    margins = geometry.margins
    if not len(margins.columns):
        text = (
            "No column can enter the radius, so the extreme region is empty. "
            "Add a numeric column with more than two values."
        )
        yield notice("empty_region", text, options=["tails"])
        return

    if not (rows.radius > threshold).any():
        text = (
            f"The extreme region is empty: with k={k}, no training row has a radius above the "
            f"threshold of {threshold:,.6g}. Choose a larger k."
        )
        yield notice("empty_region", text, options=["k"])
    counts = margins.upto[margins.starts[1:] - 1]
    reach = ((counts + 1) / np.where(margins.sides == BOTH, 2, 1)).max()
    if threshold > reach and margins.laws is None:
        text = (
            f"The threshold of {threshold:,.6g} exceeds {reach:,.6g}, the most that one column can "
            "add to the radius, so no single column can make a row extreme. "
            "Choose a larger k, or put fewer columns in the radius."
        )
        yield notice("high_threshold", text, options=["k", "tails"])
    if n_incomplete := np.count_nonzero(rows.n_missing):
        effect = (
            "A missing value adds the least possible"
            if geometry.imputer is None
            else "A missing value is estimated from the row's other columns"
        )
        text = (
            f"{n_incomplete:,} of {len(rows.X):,} training rows miss a value in a column of the "
            f"radius. {effect}, which can hide an extreme row."
        )
        gaps = (training.names[j] for j in margins.columns if np.isnan(training.X[:, j]).any())
        yield notice("missing_values", text, gaps)


def _caps(margins: Margins) -> Iterator[tuple[int, float, int]]:
    """Each column, value and count of a much-repeated value at the end of an extreme side.

    Where both sides are extreme, zero is no cap: it is where counts and amounts begin.
    """
    spans = pairwise(margins.starts)
    for column, side, (first, stop) in zip(margins.columns, margins.sides, spans, strict=True):
        for end, knot in ((UPPER, stop - 1), (LOWER, first)):
            if side & end and first < stop:
                n, count = margins.upto[stop - 1], margins.upto[knot] - margins.below[knot]
                is_origin = side == BOTH and margins.knots[knot] == 0
                if count >= max(5, min(n / 200, np.sqrt(n))) and not is_origin:
                    yield column, margins.knots[knot], count


def _listed(items: Iterable[str]) -> str:
    return listed(list(items), _MOST_NAMES, str)
