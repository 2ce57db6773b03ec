"""What a numeric target's training values allow, and notices of what they do not."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import (
    Notice,
    counted,
    listed,
    notice,
)
from tailwise.core.arrays import Floats, Integers
from tailwise.core.laws import HUGE

from ._scale import Scale

# A quantile is far beyond the data if fewer training rows than this are expected past it.
_FEWEST_BEYOND = 0.1


def require_varied(y: Floats) -> None:
    """Refuse a constant target."""
    if y.min() == y.max():
        raise InvalidInputError(
            f"The target is constant: it is {y[0]:g} in {counted(len(y), 'sample')}, so there is "
            "nothing to learn; add rows with other values.",
            "constant_target",
        )


def learn_scale(y: Floats, records: Integers | None = None) -> tuple[Scale, list[Notice]]:
    """The result of ``Scale.of``, and notices. A constant target is refused."""
    require_varied(y)
    scale = Scale.of(y, records)
    return scale, [*_about_values(y, scale)]


def _about_values(y: Floats, scale: Scale) -> Iterator[Notice]:
    if not ((y > y.min()) & (y < y.max())).any():
        text = (
            'The target takes only two values. If they are classes, task="binary" or '
            "TailClassifier gives a better probability."
        )
        yield notice("two_valued_target", text, options=["task"])
    elif scale.highest not in (0, HUGE):
        text = (
            f"The target looks capped at {scale.highest:g}, since its values pile up at or just "
            "under that. No quantile will be above it."
        )
        yield notice("capped_target", text)
    beyond = np.unique(y[(y < scale.lowest) | (y > scale.highest)]).tolist()
    if beyond and abs(y).max() <= HUGE:
        text = (
            "A few values of the target lie past a bound that all the others keep to, and count "
            f"as lying at it: {listed(beyond, show='{:.10g}'.format)}."
        )
        yield notice("target_past_bound", text)


def about_rare_quantiles(
    quantiles: Sequence[float], n_rows: int, option: str = "quantiles"
) -> list[Notice]:
    """A notice, if any is far rarer than the training rows can show."""
    if not (rare := [q for q in quantiles if min(q, 1 - q) * n_rows < _FEWEST_BEYOND]):
        return []
    text = (
        f"Some {option} are far rarer than 1 in the {n_rows:,} training rows: {listed(rare)}. "
        "They rest on the fitted tail alone, and may be wrong by a large factor."
    )
    return [notice("rare_quantiles", text, options=[option])]


def about_rare_levels(scale: Scale, levels: Any, exceedance: Floats, n_rows: int) -> list[Notice]:
    """A notice, if any row's chance of passing a reachable level is far rarer than that too."""
    is_rare = exceedance.min(axis=0, initial=1) * n_rows < _FEWEST_BEYOND
    if not (rare := [float(x) for x in compress(levels, is_rare) if x < scale.highest]):
        return []
    text = (
        f"For some rows, exceeding {listed(rare, show='{:.10g}'.format)} is far rarer than 1 in "
        f"the {n_rows:,} training rows. Such probabilities rest on the fitted tail alone, and may "
        "be wrong by a large factor."
    )
    return [notice("rare_levels", text, options=["levels"])]


def about_missing_means(fields: dict[str, Any]) -> list[Notice]:
    """A notice, if any answer is NaN. Its text is the same for each part of a long file."""
    names = "mean", "shortfall_values"
    if not any(np.isnan(fields[name]).any() for name in names if name in fields):
        return []
    text = (
        "For some rows the fitted tail is so heavy that it has no mean, so their means and "
        "shortfalls are null. A layer or a limit still has a cost."
    )
    return [notice("no_mean", text, options=["layers"])]
