import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydantic import ConfigDict, TypeAdapter
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

from tailwise import AngularClassifier, InvalidInputError, TailClassifier, tail_risk
from tailwise.contract.evidence import Evidence
from tailwise.contract.risk import RegionRisk, TailRisk
from tests.serving import QUICK, sample

X, Y = sample()


def frozen_forest(labels):
    return FrozenEstimator(RandomForestClassifier(10, random_state=0).fit(X, labels))


@pytest.mark.parametrize("method", ["angular", "auto"])
@pytest.mark.parametrize("index", [0, 1])
@pytest.mark.parametrize(
    "labels", [Y, Y + 1, Y == 1, np.where(Y, "a", "b")], ids=lambda y: str(y[0])
)
def test_a_frozen_learner_keeps_the_meaning_of_its_classes(labels, index, method):
    forest = frozen_forest(labels)
    model = TailClassifier(method, extreme="knn", bulk=forest, positive=np.unique(labels)[index])
    assert_allclose(
        model.fit(X, labels).predict_plain_proba(X), forest.predict_proba(X), atol=1e-12
    )


@pytest.mark.parametrize(
    "learner",
    [
        make_pipeline(frozen_forest(Y + 1)),
        CalibratedClassifierCV(frozen_forest(Y + 1)),
        FrozenEstimator(RidgeClassifier().fit(X, Y + 1)),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_either_class_may_be_positive_whatever_holds_the_frozen_learner(learner):
    models = [TailClassifier(**QUICK | {"bulk": learner}, positive=label) for label in (1, 2)]
    first, second = (model.fit(X, Y + 1).predict_plain_proba(X) for model in models)
    assert_allclose(first, second, atol=1e-9)
    assert first[Y == 1, 1].mean() > first[Y == 0, 1].mean()


def test_a_frozen_learner_of_other_labels():
    names = np.where(Y, "yes", "no")
    model = TailClassifier(**QUICK | {"bulk": (forest := frozen_forest(Y))}).fit(X, names)
    assert_allclose(model.predict_plain_proba(X), forest.predict_proba(X))  # 1 is the positive one
    model = TailClassifier(**QUICK | {"bulk": frozen_forest(2 * Y - 1)}).fit(X, names)
    assert_allclose(model.predict_plain_proba(X), forest.predict_proba(X))
    with pytest.raises(InvalidInputError, match=r"classes \[1, 2\].*labels are \['no', 'yes'\]"):
        TailClassifier(**QUICK | {"bulk": frozen_forest(Y + 1)}).fit(X, names)


@pytest.mark.parametrize(
    "make",
    [lambda **o: TailClassifier(**QUICK, **o), lambda **o: AngularClassifier(QUICK["bulk"], **o)],
)
def test_random_state_stands_for_the_seed(make):
    def fitted(**options):
        return make(**options).fit(X, Y).predict_proba(X)

    assert_array_equal(fitted(random_state=5), fitted(seed=5))
    assert not np.array_equal(fitted(random_state=5), fitted())
    assert_array_equal(*(fitted(random_state=np.random.RandomState(1)) for _ in range(2)))
    with pytest.raises(InvalidInputError, match="random_state=-1"):
        fitted(random_state=-1)


@pytest.mark.parametrize(
    "model",
    [
        TailClassifier(extreme={"name": "margin", "loss": "student_t", "df": "auto"}),
        TailClassifier(**QUICK, tails="none"),
        AngularClassifier("knn", k="cv"),
    ],
    ids=["auto", "no radius", "angular"],
)
def test_the_evidence_is_plain_and_has_the_declared_shape(model):
    evidence = model.fit(X, Y).evidence_
    text = json.dumps(evidence, allow_nan=False)
    assert json.loads(text) == evidence
    declared = TypeAdapter(list[Evidence], config=ConfigDict(extra="forbid", strict=True))
    assert declared.validate_json(f"[{text}]") == [evidence]
    if risk := evidence["risk"]:
        assert TypeAdapter(TailRisk).validate_python(risk).to_dict().keys() == risk.keys()
        assert RegionRisk(**risk["regions"]["extreme"]).model_extra == {}


def test_the_three_forms_of_risk_agree(server, name):
    rows, labels = sample(seed=1)
    card = server.api.fit(X, Y, model=name)
    local = tail_risk(TailClassifier().fit(X, Y), rows, labels).to_dict()
    served = server.api.evaluate(rows, labels, model=name).to_dict()
    assert card.evidence["risk"].keys() == local.keys() <= served.keys()
    assert served["brier"] == pytest.approx(local["brier"], abs=1e-6)


class Bare(ClassifierMixin, BaseEstimator):
    """It has no ``classes_``, and its ``predict`` gives a score."""

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.full(len(X), 0.25)


def test_a_learner_with_only_predict_is_taken_at_its_word():
    model = TailClassifier(**QUICK | {"bulk": Bare()}).fit(X, Y)
    assert_array_equal(model.predict_plain_proba(X[:2]), [[0.75, 0.25]] * 2)
