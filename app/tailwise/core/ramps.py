"""How ``auto``'s extreme model changes with the radius."""

from dataclasses import dataclass

import numba
import numpy as np

from .arrays import Floats, Vector
from .compiled import kernel, reads, writes
from .widening import Widening

Span = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Ramps:
    """Weights for the m members of a blend, below and above the radii where its own apply.

    Over the radii of ``inner_span`` the weights move from ``inner`` [m], which are the bulk
    model's, to the members' own; so the outputs are continuous at the threshold. Over
    ``outer_span``, where the training rows run out, the members' own give way to ``outer`` [m].
    Outputs that are quantiles may then have a ``widening``.
    """

    inner: Vector
    inner_span: Span
    outer: Vector
    outer_span: Span
    widening: Widening | None = None

    def weights(self, own: Floats, radius: Floats) -> Floats:
        """Each member's weight for each row, [m, n]."""
        inner, outer = ramp(radius, self.inner_span), ramp(radius, self.outer_span)
        return mix(self.inner[:, None], mix(own[:, None], self.outer[:, None], outer), inner)

    def widened(self, outputs: Floats, radius: Floats) -> Floats:
        """The blend's outputs after any widening."""
        if self.widening and np.count_nonzero(share := ramp(radius, self.widening.span)):
            return self.widening(outputs, share)
        return outputs


def ramp(radius: Floats, span: Span) -> Floats:
    """0 up to the start of the span, 1 from its end, and linear in the log radius between."""
    share = np.empty(len(radius))
    _ramp(radius, *span, share)
    return share


def mix(first: Floats, second: Floats, share: Floats) -> Floats:
    """The weighted mean that gives this share to ``second``."""
    return (1 - share) * first + share * second


@kernel(reads("float64"), numba.float64, numba.float64, writes("float64"))
def _ramp(radius: Floats, start: float, end: float, share: Floats) -> None:
    for i, r in enumerate(radius):
        share[i] = (
            0.0 if r <= start else 1.0 if r >= end else np.log(r / start) / np.log(end / start)
        )
