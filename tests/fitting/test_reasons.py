import numpy as np
import pandas as pd
import pytest
import shap
from numpy.testing import assert_allclose, assert_array_equal

from tailwise import AngularClassifier, TailClassifier, TailRegressor, load, save, simulate_logistic
from tailwise.core.shapley import Baseline, Explainer
from tests.serving import QUICK


def by_shap(model, X, typical):
    explainer = shap.explainers.Exact(lambda rows: model.predict_proba(rows)[:, 1], typical[None])
    return explainer(X, silent=True, max_evals=2**20, batch_size=4096).values


def explainer(function, d):
    """For a function of d columns, whose typical row is all zeros."""
    baseline = Baseline({f"x{j}": 0.0 for j in range(d)}, np.zeros(d), np.arange(d))
    return Explainer(baseline, lambda X: function(X)[:, None], lambda outputs: outputs[..., 0])


@pytest.mark.parametrize(
    "model", [TailClassifier(), TailClassifier(**QUICK), AngularClassifier("knn")], ids=str
)
def test_a_few_columns_get_the_values_of_shap(model, few_trees):
    X, y = simulate_logistic(501, 5)
    rows = np.r_[X[:4], 100 * X[4:8]]
    found = model.fit(X, y).reasons(rows)
    typical = np.array([*found.reference_row.values()])
    assert_array_equal(typical, np.median(X, axis=0))
    assert_allclose(found.contributions, by_shap(model, rows, typical), atol=1e-9)
    assert_allclose(found.reference, model.predict_proba([typical])[0, 1])


def test_many_columns_come_close_to_the_values_of_shap():
    X, y = simulate_logistic(801, 12)
    model = TailClassifier().fit(X, y)
    rows = np.r_[X[:5], X[np.argsort(-model.radius(X))[:5]]]
    exact = by_shap(model, rows, np.median(X, axis=0))
    assert abs(model.reasons(rows).contributions - exact).mean() < 0.15 * abs(exact).mean()


@pytest.mark.parametrize("d", [1, 3, 10, 11, 40, 700])
def test_pairs_of_columns_share_their_product_equally(d):
    rng = np.random.default_rng(d)
    slopes, pairs, X = rng.normal(size=d), rng.normal(size=(d, d)), rng.normal(size=(3, d))
    found = explainer(lambda X: X @ slopes + ((X @ pairs) * X).sum(axis=1), d).reasons(X)
    assert_allclose(found.contributions, X * (slopes + X @ (pairs + pairs.T) / 2), atol=1e-8)


@pytest.mark.parametrize("d", [4, 14])
def test_reasons_add_up_and_owe_nothing_to_the_batch_or_the_file(d, few_trees, tmp_path):
    X, y = simulate_logistic(401, d)
    model = TailClassifier(positive=0).fit(X, y)
    rows = X[:90] * np.random.default_rng(0).choice([1, 1, 1, 1e4, np.nan], (90, d))
    rows[:, 1] = np.median(X[:, 1])
    found = model.reasons(rows)
    total = found.reference + found.contributions.sum(axis=1)
    assert_allclose(total, model.predict_proba(rows)[:, 0], atol=1e-9)
    assert_allclose(found.contributions[:, 1], 0, atol=1e-12)

    save(model, tmp_path / "model")
    served = load(tmp_path / "model").reasons(rows).contributions
    assert_allclose(served, found.contributions, atol=1e-6)
    for part in (slice(-1, None), slice(None, None, -7)):
        assert_array_equal(load(tmp_path / "model").reasons(rows[part]).contributions, served[part])


def test_the_card_ranks_the_columns_in_each_region():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(1 + rng.pareto(1, (3000, 3)), columns=["noise", "usual", "rare"])
    frame["usual"] = rng.integers(2, size=3000)
    y = np.where(frame[["noise", "rare"]].max(axis=1) > 15, frame.rare > 15, frame.usual)
    ranks = TailClassifier().fit(frame, y).evidence_["importance"]
    assert (ranks["bulk"]["columns"][0], ranks["extreme"]["columns"][0]) == ("usual", "rare")


def test_a_target_that_is_mostly_zero_has_its_columns_ranked_by_the_mean():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(1 + rng.pareto(3, (5000, 3)), columns=["noise", "size", "more noise"])
    y = (rng.random(5000) < 0.2) * 100 * frame["size"] * rng.lognormal(-0.02, 0.2, 5000)
    model = TailRegressor().fit(frame, y)
    ranks, bulk = model.evidence_["importance"], frame["size"][model.region(frame) == "bulk"]
    assert [ranks[region]["columns"][0] for region in ranks] == ["size", "size"]
    true = 0.2 * 100 * abs(bulk - frame["size"].median()).mean()
    assert ranks["bulk"]["mean_contribution"][0] == pytest.approx(true, rel=0.35)


def test_a_ranking_leaves_out_the_rows_that_have_no_answer():
    X, extreme = np.array([[1.0, 2], [3, 4], [9, 9], [9, 1]]), np.arange(4) == 3
    found = explainer(lambda X: np.where(X[:, 0] < 9, X.sum(axis=1), np.nan), 2)
    assert found.importance(X, extreme) == {
        "bulk": {"n": 2, "columns": ["x1", "x0"], "mean_contribution": [3, 2]},
        "extreme": {"n": 0, "columns": [], "mean_contribution": []},
    }


def test_a_ranking_is_the_mean_size_of_the_contributions():
    X, extreme = np.random.default_rng(0).normal(size=(60, 30)), np.arange(60) < 0
    found = explainer(lambda X: X @ np.arange(30.0), 30).importance(X, extreme)
    sizes = np.sort(abs(X).mean(axis=0) * np.arange(30))[::-1]
    assert_allclose(found["bulk"]["mean_contribution"], sizes, rtol=1e-5, atol=1e-9)
    assert found["extreme"] == {"n": 0, "columns": [], "mean_contribution": []}
