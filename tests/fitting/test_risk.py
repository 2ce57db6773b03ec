import json

import numpy as np
import pytest
from scipy import stats
from sklearn.neighbors import KNeighborsClassifier

from tailwise import AngularClassifier, InvalidInputError, simulate_logistic, tail_risk
from tailwise.tasks.classification._risk import risk_curve


def test_the_curve_by_hand():
    y = np.array([1, 0, 1, 0, 1], bool)
    probability, plain = np.array([[0.9, 0.6, 0.5, 0.0, 1.0], [0.1, 0.1, 0.1, 0.1, 0.1]])
    radius = np.array([50.0, 40, 30, 20, 1])
    risk = risk_curve(y, probability, plain, radius, radius > 10, kappas=[1, 0.3])
    assert (risk.n, risk.error, risk.plain_error) == ([4, 1], [0.5, 0], [0.5, 1])
    assert risk.brier == pytest.approx([(0.01 + 0.36 + 0.25) / 4, 0.01])
    extreme, bulk = risk.regions["extreme"], risk.regions["bulk"]
    assert (extreme["misses"], extreme["false_alarms"], bulk["plain_misses"]) == (1, 1, 1)


def test_intervals_agree_with_scipy():
    truth, probability, plain, radius = np.random.default_rng(0).random((4, 200))
    y = truth < probability
    risk = risk_curve(y, probability, plain, radius, radius >= 0, cutoff=0.3)
    wilson = stats.binomtest(np.sum((probability > 0.3) != y), 200).proportion_ci(method="wilson")
    paired = stats.ttest_rel((plain - y) ** 2, (probability - y) ** 2).confidence_interval()
    assert risk.error_interval[0] == pytest.approx(list(wilson))
    assert risk.gain_interval[0] == pytest.approx(list(paired))


def test_no_extreme_rows_give_nulls_and_a_warning():
    half, no = np.full(3, 0.5), np.zeros(3, bool)
    risk = json.loads(json.dumps(risk_curve(no, half, half, half, no).to_dict(), allow_nan=False))
    assert set(risk["error"]) == set(risk["brier_interval"]) == {None}
    assert "None of the 3 rows is extreme" in risk["warnings"][0]


def test_an_angular_classifier_needs_a_plain_model():
    X, y = simulate_logistic(500)
    model, plain = AngularClassifier("knn").fit(X, y), KNeighborsClassifier().fit(X, y)
    far = model.region(X) == "extreme"
    risk = tail_risk(model, X, y, plain=plain)
    assert risk.plain_error[0] == pytest.approx(1 - plain.score(X[far], y[far]))
    with pytest.raises(InvalidInputError, match="as plain"):
        tail_risk(model, X, y)
    with pytest.raises(InvalidInputError, match="not one of the model's classes"):
        tail_risk(model, X, y + 1, plain=plain)


@pytest.mark.parametrize("delta", [0.01, 0.5, 1.0])
def test_simulated_rows_follow_the_logistic_distribution(delta):
    X, y = simulate_logistic(80_000, 3, dependence=(0.3, delta))
    rows, corner = X[y == 1], np.array([1.0, 2.0, 5.0])
    exact = np.exp(-(np.sum(corner ** (-1 / delta)) ** delta))
    assert (rows <= corner).all(axis=1).mean() == pytest.approx(exact, abs=0.01)
    assert stats.kstest(1 / rows[:, 0], "expon").pvalue > 0.001
