"""Fitting a numeric target by the pinball loss: the learners, and how they are weighed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.optimize import minimize
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor

from tailwise.contract.options import QUANTILES
from tailwise.core.arrays import Float32s, Floats, Integers
from tailwise.core.blend import Blend, Scorer
from tailwise.core.quantiles import quantiles_at
from tailwise.core.widening import Widening
from tailwise.fitting import Candidate, Objective, effective_size

from ._forest import QuantileForest
from ._leverage import robust_shares
from ._location_scale import LocationScaleLearner, fit_location_scale
from ._overall import pinball
from ._scale import Scale
from ._widening import fit_widening

_POWERS = {"log": 0.0, "square-root": 0.5, "linear": 1.0}
# The data must outweigh about this many rows' worth of trust in the prior weights.
_PRIOR_ROWS = 100
_MOST_WEIGHED = 5_000


class _OrdinaryForest(RandomForestRegressor):
    """A forest that is to give its own quantiles, and not only a location."""


@dataclass(frozen=True)
class QuantileObjective(Objective):
    """y is the target on the scale of ``target``, and the outputs are its quantiles."""

    target: Scale

    loss_name, loss_key, estimator_type = "pinball loss", "pinball", "regressor"
    cross_fits = True
    learners: ClassVar = {
        "forest": partial(
            RandomForestRegressor, n_estimators=100, min_samples_leaf=5, max_features=0.5
        ),
        "boosting": HistGradientBoostingRegressor,
    }

    def loss(self, outputs: Floats, y: Floats) -> Floats:
        quantiles = self.target.quantiles(outputs, QUANTILES)
        return pinball(quantiles, self.target.decode(y), QUANTILES).mean(axis=-1)

    def blend_weights(self, outputs: Floats, y: Floats, weights: Floats, prior: Floats) -> Floats:
        """The weights minimise the mean logarithm of the quantiles' losses, so all count alike."""
        rows = slice(None, None, 1 + len(y) // _MOST_WEIGHED)
        quantiles = quantiles_at(outputs[rows].transpose(2, 0, 1), QUANTILES).clip(-100, 100)
        shares = robust_shares(quantiles, y[rows], weights[rows])
        # A target beyond every candidate's quantiles adds the same loss whatever the weights.
        y = np.sinh(np.clip(y[rows], quantiles.min(axis=(0, 2)), quantiles.max(axis=(0, 2))))
        pull = _PRIOR_ROWS / effective_size(weights)
        least = 0 if self.target.has_floor else -np.inf

        def loss_and_gradient(blend: Floats) -> tuple[float, Floats]:
            u = np.tensordot(blend, quantiles, 1)
            values = np.maximum(np.sinh(u), least)
            losses = shares @ pinball(values, np.maximum(y, least), QUANTILES) + 1e-12
            slopes = ((y[:, None] < values) - np.array(QUANTILES)) * np.cosh(u) * (u > least)
            gradient = np.tensordot(quantiles, slopes * shares[:, None] / losses, 2) / len(losses)
            away = blend - prior
            return np.log(losses).mean() + pull * away @ away, gradient + 2 * pull * away

        found = minimize(
            loss_and_gradient,
            prior,
            method="SLSQP",
            jac=True,
            bounds=[(0, 1)] * len(prior),
            constraints={"type": "eq", "fun": lambda w: w.sum() - 1, "jac": np.ones_like},
            options={"maxiter": 30, "ftol": 1e-5},
        ).x.clip(0, 1)
        return found / found.sum() if found.sum() > 0 else prior

    def plain_candidates(self, n_rows: int, seed: int | None) -> list[Candidate]:
        """A candidate for each power of the target, with trees of its own."""
        return [
            Candidate(f"plain {name}", "columns", "asinh", _learner(power, seed, j))
            for j, (name, power) in enumerate(_POWERS.items())
        ]

    def tail_candidates(self, n_rows: int, width: int, seed: int | None) -> list[Candidate]:
        """The largest rows may follow another trend than the rest."""
        return [Candidate("tail log", "columns", "asinh", _learner(0.0, seed, len(_POWERS)))]

    def ordinary_forest(self, n_trees: int, seed: int | None) -> BaseEstimator:
        return _OrdinaryForest(n_trees, min_samples_leaf=10, max_features=0.5, random_state=seed)

    def widening(
        self, outer: Blend, view: Callable[[str], Float32s], y: Floats, start: float
    ) -> Widening | None:
        return fit_widening(outer, view, y, self.target, start)

    def view_for(self, learner: BaseEstimator, region: Any) -> str:
        return "angle" if region == "extreme" else "filled"

    def fit(
        self, learner: Any, view: Float32s, y: Floats, weights: Floats | None, clusters: Integers
    ) -> Scorer:
        weights = np.ones(len(y)) if weights is None else weights
        if isinstance(learner, _OrdinaryForest):
            return QuantileForest.fit(learner, view, y, weights)
        if not isinstance(learner, LocationScaleLearner):
            learner = self._around(learner, has_columns=view.shape[1] > 0)
        return fit_location_scale(learner, view, y, weights, clusters, self.target)

    def _around(self, location: Any, has_columns: bool) -> LocationScaleLearner:
        """The user's learner predicts the square root of an amount, or a signed target itself."""
        parameters = location.get_params()
        seeds = [value for name, value in parameters.items() if name.endswith("random_state")]
        return LocationScaleLearner(
            0.5 if self.target.is_amount else 1.0,
            location if has_columns else None,
            parameters.get("monotonic_cst"),
            next((seed for seed in seeds if isinstance(seed, int)), 0),
        )


def _learner(power: float, seed: int | None, position: int) -> LocationScaleLearner:
    return LocationScaleLearner(power, random_state=None if seed is None else 8 * seed + position)
