"""What a method's fit returns. A task turns the held-out part into its evidence."""

from collections.abc import Sequence
from typing import NamedTuple

from tailwise.contract.messages import (
    Notice,
)
from tailwise.core.arrays import Flags, Floats, Integers
from tailwise.core.blend import Blend
from tailwise.core.ramps import Ramps

from ._extrapolation import ExtrapolationTrial
from ._intervals import Estimate
from ._objective import Candidate


class Predictions(NamedTuple):
    """The routed and the bulk model's outputs for training rows that they had not seen.

    The ``uniform`` rows are a random sample of the table. The others are there for being large.
    """

    rows: Integers
    routed: Floats
    plain: Floats
    extreme: Flags
    uniform: Flags


class ForestOutputs(NamedTuple):
    """An ordinary forest's held-out outputs for the same rows, each a mean of about ``n_trees``."""

    outputs: Floats
    n_trees: float


class LossByK(NamedTuple):
    """The held-out loss for each k, and the bulk model's, all on the same n rows."""

    ks: list[int]
    losses: list[Estimate]
    plain_loss: float | None
    n: int


class HeldOut(NamedTuple):
    """``candidates`` has each one's loss, its weight in the tail, and its weight further out.

    ``unconstrained`` are the predictions of the same method without ``monotone``.
    """

    predictions: Predictions | None = None
    k_curve: LossByK | None = None
    candidates: Sequence[tuple[Candidate, Estimate, float, float]] = ()
    forest: ForestOutputs | None = None
    unconstrained: Predictions | None = None
    trial: ExtrapolationTrial | None = None


class Regions(NamedTuple):
    """The two regions' models. The k-th largest training radius parts them.

    Where ``bulk`` is empty, ``extreme`` answers for every row.
    """

    k: int
    extreme: Blend
    ramps: Ramps | None
    bulk: Blend
    held_out: HeldOut
    notices: Sequence[Notice] = ()
