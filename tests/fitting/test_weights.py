"""Sample weights reach a learner that is inside another."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import AdaBoostClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from tailwise import InvalidInputError, TailClassifier, TailRegressor
from tailwise.fitting import fit_with_weights

RNG = np.random.default_rng(0)
X = RNG.pareto(3, (300, 2))
AMOUNTS = X[:, 0] * RNG.lognormal(size=300)
Y = AMOUNTS > 0.3
WEIGHTS = np.where(Y, 4.0, 1.0)


def piped(learner):
    return make_pipeline(FunctionTransformer(), learner)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    ("learner", "wrap"),
    [
        (LogisticRegression(), piped),
        (AdaBoostClassifier(n_estimators=3, random_state=0), piped),  # which has no routing
        (LogisticRegression(), lambda inner: piped(piped(inner))),
        (LogisticRegression(), lambda inner: GridSearchCV(piped(inner), {}, cv=2)),
        (LogisticRegression(), lambda inner: VotingClassifier([("only", inner)])),
        (Ridge(), lambda inner: TransformedTargetRegressor(piped(inner))),
    ],
)
@pytest.mark.filterwarnings("ignore:The scoring .* does not support sample_weight")
def test_a_wrapped_learner_is_weighted_as_it_is_alone(learner, wrap, routing):
    with config_context(enable_metadata_routing=routing):
        found = fit_with_weights(wrap(learner), X, 1 * Y, WEIGHTS).predict(X)
    assert_allclose(found, learner.fit(X, 1 * Y, sample_weight=WEIGHTS).predict(X))


@pytest.mark.parametrize("request_of_scaler", [True, False, None])
def test_an_earlier_step_is_weighted_if_it_asks(request_of_scaler):
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=request_of_scaler)
        last = LogisticRegression().set_fit_request(sample_weight=True)
    fitted = fit_with_weights(make_pipeline(scaler, last), X, Y, WEIGHTS)
    assert_allclose(scaler.mean_, np.average(X, 0, WEIGHTS if request_of_scaler else None))
    assert_allclose(
        fitted[-1].coef_, LogisticRegression().fit(scaler.transform(X), Y, WEIGHTS).coef_
    )


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    ("kind", "learner", "y", "method"),
    [
        (TailClassifier, LogisticRegression(), Y, "predict_proba"),
        (TailClassifier, LogisticRegression(), np.digitize(AMOUNTS, [0.1, 0.5]), "predict_proba"),
        (TailRegressor, Ridge(), AMOUNTS, "predict"),
    ],
    ids=["binary", "multiclass", "regression"],
)
def test_an_estimator_weighs_a_pipeline_as_its_last_step(kind, learner, y, method, routing):
    with config_context(enable_metadata_routing=routing):
        models = [
            kind(method="angular", extreme=each, bulk=each).fit(X, y, WEIGHTS)
            for each in (learner, piped(learner))
        ]
    assert_allclose(*(getattr(model, method)(X) for model in models))


def test_a_pipeline_whose_last_step_takes_no_weights_is_refused():
    with pytest.raises(InvalidInputError, match="takes no sample weights"):
        TailClassifier("angular", bulk=piped(KNeighborsClassifier())).fit(X, Y, WEIGHTS)
