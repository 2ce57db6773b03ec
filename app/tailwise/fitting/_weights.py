"""Getting sample weights to a learner, which may hold the one that takes them."""

from contextlib import suppress
from typing import Any

from sklearn import config_context
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from tailwise.core.arrays import Floats


def fit_with_weights(learner: Any, X: Floats, y: Any, weights: Floats | None) -> Any:
    """Fit the learner. Raises ValueError if there are weights and it takes none.

    The weights follow its metadata routing if that is complete, and else go to its last step.
    scikit-learn's switch for routing is not consulted, since the folds' threads do not share it.
    """
    if weights is None:
        return learner.fit(X, y)
    incomplete = suppress(UnsetMetadataPassedError, NotImplementedError)
    with config_context(enable_metadata_routing=True), incomplete:
        if get_routing_for_object(learner).consumes("fit", ["sample_weight"]):
            return learner.fit(X, y, sample_weight=weights)
    with config_context(enable_metadata_routing=False):
        return learner.fit(X, y, **{_parameter(learner): weights})


def _parameter(learner: Any) -> str:
    """The name under which ``fit`` takes weights without routing."""
    if has_fit_parameter(learner, "sample_weight"):
        return "sample_weight"
    if isinstance(learner, Pipeline):
        name, last = learner.steps[-1]
        return f"{name}__{_parameter(last)}"
    if has_fit_parameter(learner, "params") or has_fit_parameter(learner, "fit_params"):
        # A search or a transformed target passes them on, and an ensemble takes them itself.
        inner = getattr(learner, "estimator", getattr(learner, "regressor", None))
        return "sample_weight" if inner is None else _parameter(inner)
    raise ValueError("it takes no sample weights; leave them out or choose another learner.")
