"""Fitting the ``Adjustment`` that follows the blends: the tails, the balance and any rate."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from tailwise.core.arrays import Flags, Floats, Integers
from tailwise.core.outliers import without_outliers
from tailwise.fitting import Predictions, Regions, Training, prediction_threads
from tailwise.runtime import Adjustment, Predictor, Tail

from .._task import predictor_of
from ._calibration import Totals
from ._distributions import Distributions
from ._exposure import cap_of, fit_rate
from ._scale import Scale
from ._tails import HeldOutRows, fit_tail

_MOST_ROWS = 100_000


class Targets(NamedTuple):
    """The targets as they were seen, which of those were cut off, and the targets uncut."""

    seen: Floats
    is_cut: Flags
    uncut: Floats


@dataclass(frozen=True, eq=False)
class Adjusted:
    """A model and its training rows. Any ``rate_ratios`` are held-out rates over fitted ones."""

    training: Training
    scale: Scale
    targets: Targets
    predictor: Predictor
    rate_ratios: Floats | None = None

    @classmethod
    def fit(cls, training: Training, regions: Regions, scale: Scale, targets: Targets) -> Self:
        """Adjust the model that these regions make."""
        plain = cls(training, scale, targets, predictor_of(training, regions))
        found = Adjustment(*plain._tails(regions.held_out.predictions), training.roles.get("limit"))
        if not found.has_mean and targets.uncut.max() > 0:
            found = replace(found, mean_cap=cap_of(targets.uncut))
        # A factor acts on each row in its own way, which could undo a monotone constraint.
        may_scale = training.monotone is None and not training.base
        found, ratios = plain._totals(found).balanced(found, may_scale), None
        if (j := training.roles.get("exposure")) is not None:
            rate, ratios = fit_rate(training, j, targets.uncut, scale.whole)
            found = replace(found, exposure=j, rate=rate, factor=1.0)
            found = plain._totals(found).closed(found, found.mean_cap, tolerance=0.0)
        return replace(
            plain, predictor=replace(plain.predictor, adjustment=found), rate_ratios=ratios
        )

    def held_out(self, predictions: Predictions) -> tuple[Distributions, Distributions]:
        """The routed and the bulk model's distributions for the held-out rows."""
        predictor, rows = self.predictor, self.training.rows.take(predictions.rows)
        extreme = rows.radius > predictor.threshold
        routed = predictor.adjusted(predictions.routed, rows, extreme)
        plain = predictor.adjusted(predictions.plain, rows, np.zeros_like(extreme))
        if self.rate_ratios is not None and not self.training.base:
            for outputs in (routed, plain):
                outputs[:, Adjustment.AMOUNT] *= self.rate_ratios[predictions.rows]
        return Distributions.of(self.scale, routed), Distributions.of(self.scale, plain)

    def _tails(self, predictions: Predictions | None) -> tuple[Tail | None, Tail | None]:
        """The upper and the lower tail. Without held-out rows, they follow fitted ones."""
        training, scale, (seen, is_cut, _) = self.training, self.scale, self.targets
        if predictions:
            rows, outputs = (
                predictions.rows[predictions.uniform],
                predictions.routed[predictions.uniform],
            )
        else:
            outputs = self._scorer(rows := training.some_rows(_MOST_ROWS))(Adjustment())
        is_sound = ~np.isin(rows, training.outliers.rows)
        rows, view = rows[is_sound], training.view("asinh", rows[is_sound]) * training.is_auto
        if training.monotone is not None:
            view[:, np.flatnonzero(training.monotone)] = 0
        u = np.where(is_cut, scale.transform(seen - scale.whole), training.y)[rows]
        own = HeldOutRows(
            outputs[is_sound], u, training.y[rows], is_cut[rows], view, training.sample.take(rows)
        )
        upper, lower = (
            fit_tail(own, scale, len(seen), sign, bool(training.base)) if is_open else None
            for sign, is_open in ((1, scale.highest > 0), (-1, scale.lowest < 0))
        )
        return upper, lower

    def _totals(self, first: Adjustment) -> Totals:
        """A target that is taken for a bad cell, or that has no exposure, is not to be foreseen."""
        training, outliers = self.training, self.training.outliers
        y = np.clip(self.targets.seen, self.scale.lowest, self.scale.highest)
        bad = [cell.row for cell in outliers.cells if cell.column == outliers.origin.target]
        y[bad] = without_outliers(self.targets.seen)[bad]
        if first.exposure is not None:
            y[training.X[:, first.exposure] == 0] = 0
        return Totals.of(self.scale, y, training.sample.weights, self._scorer, first)

    def _scorer(self, rows: Integers) -> Callable[[Adjustment], Floats]:
        """From an adjustment to its outputs for some training rows, encoded as for a request."""
        X, geometry = self.training.X[rows], self.predictor.geometry
        for j, column in self.training.served.items():
            X[:, j] = column[rows]
        with prediction_threads(X.size):
            outputs, placed = self.predictor.score(X).outputs, geometry.place(X)
        return lambda adjustment: adjustment(outputs, geometry, placed, None)
