"""Fitting the ``Adjustment`` that follows the blends: the tails, the balance and any rate."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from tailwise.core.arrays import Flags, Floats, Integers
from tailwise.core.laws import HUGE
from tailwise.core.limits import least_limit, limits_of
from tailwise.core.outliers import without_outliers
from tailwise.core.rates import cap_of, caps_for
from tailwise.fitting import Predictions, Regions, Training, prediction_threads
from tailwise.runtime import Adjustment, Predictor, Tail

from .._task import predictor_of
from ._calibration import Totals, in_blocks, without_bias
from ._distributions import Distributions
from ._exposure import fit_rate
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
        tails = Adjustment(*plain._tails(regions.held_out.predictions))
        found, ratios = plain._balanced(tails), None
        if (j := training.roles.get("exposure")) is not None:
            rate, ratios = fit_rate(training, j, plain._steadied(found, j), scale.whole)
            found = replace(found, exposure=j, rate=rate, factor=1.0)
            y, weights = plain._foreseeable(found), training.sample.weights
            found = Totals.of(scale, y, weights, plain._scorer, found).levelled(found)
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
            uniform = predictions.uniform
            rows, outputs = predictions.rows[uniform], predictions.routed[uniform]
        else:
            outputs = self._blended[rows := training.some_rows(_MOST_ROWS)]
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

    def _balanced(self, found: Adjustment) -> Adjustment:
        """The tails with any limit, and with means that add up."""
        training, scale, (seen, _, uncut) = self.training, self.scale, self.targets
        if (j := training.roles.get("limit")) is not None:
            found = replace(found, limit=j, least_limit=least_limit(seen, training.X[:, j]))
        if not found.has_mean and uncut.max() > 0:
            found = replace(found, mean_cap=cap_of(uncut))
        y, sample = self._foreseeable(found), training.sample
        # A factor acts on each row in its own way, which could undo a monotone constraint.
        is_plain = training.monotone is None and not (training.base or training.series)
        may_scale = is_plain and y.sum() > abs(y).sum() / 2
        if may_scale and scale.lowest >= 0:
            found = without_bias(scale, y, sample, self._scorer, found)
        if found.has_mean:
            totals = Totals.of(scale, y, sample.weights, self._scorer, found)
            found = totals.closed(found, "lower", False) if found.lower else found
            found = totals.closed(found, "upper", may_scale) if found.upper else found
        return found

    def _foreseeable(self, found: Adjustment) -> Floats:
        """The sound targets, less what lies past a limit or in a row of no exposure."""
        X, y = self.training.X, self._sound
        if found.limit is not None:
            y = np.fmin(y, limits_of(self.targets.seen, X[:, found.limit]))
        return y if found.exposure is None else y * (X[:, found.exposure] > 0)

    def _steadied(self, found: Adjustment, exposure: int) -> Floats:
        """The uncut amounts up to a cap, and a share of all that lies above the caps.

        A row's share follows its own expected excess. So a few large claims do not decide a rate,
        and a heavy segment still pays for its own.
        """
        y = np.where(self.targets.is_cut, self.targets.uncut, self._sound).clip(0)
        if self.scale.whole or not found.has_mean:
            return np.minimum(y, found.mean_cap)
        caps, weights = caps_for(y, self.training.X[:, exposure]), self.training.sample.weights
        expected, uncut = np.zeros(len(y)), replace(found, limit=None)
        for rows, predicted in in_blocks(self.scale, self._scorer, len(y), uncut):
            expected[rows] = predicted.mean() - predicted.limited_means(caps[rows, None])[:, 0]
        expected = np.nan_to_num(expected).clip(0) + 1 / HUGE
        return np.minimum(y, caps) + weights @ (y - caps).clip(0) * (
            expected / (weights @ expected)
        )

    @cached_property
    def _sound(self) -> Floats:
        """The targets as they were seen, with an ordinary value in place of each bad cell."""
        outliers, seen = self.training.outliers, self.targets.seen
        y = np.clip(seen, self.scale.lowest, self.scale.highest)
        bad = [cell.row for cell in outliers.cells if cell.column == outliers.origin.target]
        y[bad] = without_outliers(seen)[bad]
        return y

    @cached_property
    def _blended(self) -> Floats:
        """The blends' outputs for every training row."""
        X = self._served(slice(None))
        with prediction_threads(X.size):
            return self.predictor.score(X).outputs

    def _served(self, rows: Integers | slice) -> Floats:
        """Some training rows, encoded as for a request."""
        X = self.training.X[rows].copy()
        for j, column in self.training.served.items():
            X[:, j] = column[rows]
        return X

    def _scorer(self, rows: Integers) -> Callable[[Adjustment], Floats]:
        """From an adjustment to its outputs for some training rows."""
        geometry = self.predictor.geometry
        outputs, placed = self._blended[rows], geometry.place(self._served(rows))
        return lambda adjustment: adjustment(outputs, geometry, placed, None)
