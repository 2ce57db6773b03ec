"""A few bad cells decide neither a model nor its verdict, and a true record keeps its weight."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import mean_pinball_loss

from tailwise import TailClassifier, TailDetector, TailRegressor, evaluate
from tailwise.core.origin import Origin
from tailwise.core.outliers import Outliers, without_outliers
from tailwise.tasks.regression._scale import Scale
from tests.serving import QUICK

N = 2000
FAR = [[100, 1.4], [1000, 1.4]]
LAWS = {
    "Pareto 0.5": lambda random, n: 1 + random.pareto(0.5, n),
    "Pareto 1": lambda random, n: 1 + random.pareto(1, n),
    "Pareto 3": lambda random, n: 1 + random.pareto(3, n),
    "Cauchy": lambda random, n: random.standard_cauchy(n),
    "counts": lambda random, n: np.floor(random.pareto(1.5, n)),
    "mostly zero": lambda random, n: random.pareto(1, n) * (random.random(n) < 0.03),
    "repeated": lambda random, n: np.repeat(1 + random.pareto(1, n // 5), 5),
}


def draw(seed=0, n=N):
    """The median of y is the first column."""
    random = np.random.default_rng(seed)
    X = 1 + random.pareto(2, (n, 2))
    return X, X[:, 0] * random.lognormal(0, 0.5, n)


def assert_leaves_out(judged, row, conclusion="The model has skill"):
    without, left_out, with_it = (each["text"] for each in judged["findings"][:3])
    assert without.startswith(conclusion)
    assert left_out.startswith(f"The verdict leaves out {row}, since that row")
    assert "with that row included" in with_it


def as_csv(X, y):
    return pd.DataFrame({"x": X[:, 0], "z": X[:, 1], "cost": y}).to_csv(index=False).encode()


@pytest.fixture(scope="module")
def clean():
    return TailRegressor().fit(*draw())


@pytest.fixture(scope="module")
def served(server):
    server.api.fit(as_csv(*draw()), target="cost", task="regression", model="bad-cells")
    return "bad-cells"


@pytest.mark.parametrize("law", LAWS)
def test_a_heavy_tail_loses_none_of_its_records(law):
    random = np.random.default_rng(0)
    for n in [30, 300, 3000] * 40:
        values = LAWS[law](random, n)
        assert (without_outliers(values) == values).all()


@pytest.mark.parametrize("seed", range(10))
def test_outliers_do_not_depend_on_the_unit_the_origin_or_the_side(seed):
    random = np.random.default_rng(seed)
    values, rows = random.normal(20, 3, 500), random.choice(499, 1 + seed % 5, replace=False)
    values[rows] *= 1000
    values[-1] = np.nan
    for moved in (values, 1e-9 * values, 1e6 - values, 1e300 * values):
        assert sorted(Outliers.of(moved[:, None], None, False, Origin({0: "x"})).rows) == sorted(
            rows
        )


@pytest.mark.parametrize(
    ("rows", "factor"), [([7], 999_999), ([7], 1000), (range(5), 1000), (range(5), 100)]
)
def test_bad_inputs_leave_the_trend_and_the_verdict(clean, rows, factor):
    X, y = draw()
    X[rows, 0] *= factor
    model = TailRegressor().fit(X, y)
    assert_allclose(model.predict_quantiles(FAR), clean.predict_quantiles(FAR), rtol=0.12)
    figures = model.evidence_["without_outliers"] or model.evidence_["overall"]
    assert figures["has_skill"]
    if factor >= 1000:  # smaller errors are not much of the loss, and stay in it
        assert figures["skill"] == pytest.approx(clean.evidence_["overall"]["skill"], abs=0.03)
    assert "add columns" not in model.evidence_["verdict"]


def test_a_true_record_is_no_outlier():
    X, y = draw()
    X[7, 0], y[7] = 1e7, 1.2e7
    model = TailRegressor().fit(X, y)
    assert model._model.predictor.geometry.limits[1, 0] == 1e7
    assert_allclose(model.predict([*FAR, [1e6, 1.4]]), [100, 1000, 1e6], rtol=0.25)
    assert not any("far beyond" in text for text in model.warnings_)


def test_a_true_record_passes_the_bounds_of_the_other_targets():
    random = np.random.default_rng(0)
    X = random.normal(20, 3, (N, 2))
    X[0, 0] = 1000
    model = TailRegressor().fit(X, 200 - 3 * X[:, 0] + random.normal(0, 5, N))
    assert_allclose(model.predict([[1000, 20], [100, 20]]), [-2800, -100], rtol=0.1)
    X[:5, 0] = [500, 600, 700, 800, 900]
    model = TailRegressor().fit(X, np.where(X[:, 0] > 100, X[:, 0], np.minimum(X[:, 0], 23)))
    assert model.predict([[700, 20]])[0] > 300


def test_a_few_large_losses_stay_possible():
    X, y = draw()
    y[:10] = -2000 * y[:10]
    assert 1 - TailRegressor().fit(X, y).predict_exceedance(X, [0]).mean() > 0.001


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("n_far", [3, 10])
def test_far_rows_of_a_rare_class_are_true(n_classes, n_far):
    random = np.random.default_rng(0)
    X = np.column_stack([random.lognormal(3, 0.5, N), random.normal(40, 10, N)])
    y = np.where(random.random(N) < 0.01, 9, random.integers(n_classes - 1, size=N))
    X[:n_far, 0], y[:n_far] = random.uniform(5000, 20_000, n_far), 9
    assert TailClassifier().fit(X, y).predict([[1e4, 40]])[0] == 9


def test_a_bad_cell_takes_no_other_row_out_of_the_verdict():
    X, y = draw(4, 1000)
    y[7] = 1e12
    assert_leaves_out(TailRegressor().fit(X, y).evidence_, "the row at index 7")


def test_a_record_that_was_foreseen_stays_in_the_verdict(clean):
    X, y = draw(1)
    X[0, 0], y[0] = 3000, 5000
    assert evaluate(clean, X, y)["without_outliers"] is None


def test_a_bad_target_is_named_by_its_line_and_leaves_the_verdict(server, name, clean):
    X, y = draw()
    y[3], y[40] = np.nan, 1e12
    card = server.api.fit(as_csv(X, y), target="cost", task="regression", model=name)
    assert any("1e+12 in column 'cost' of row 41 (line 42)" in text for text in card.warnings)
    evidence, expected = card.evidence, clean.evidence_
    assert_leaves_out(evidence, "row 41 (line 42)")
    skill, index = evidence["without_outliers"]["skill"], evidence["target_tail"]["tail_index"]
    assert skill == pytest.approx(expected["overall"]["skill"], abs=0.02)
    assert index == pytest.approx(expected["target_tail"]["tail_index"], rel=0.05)
    found = server.api.predict(FAR, model=name).quantile_values
    assert_allclose(found, clean.predict_quantiles(FAR), rtol=0.12)


def test_a_bad_input_is_named_in_the_files_own_order_and_sets_no_range(server, name):
    X, y = draw()
    X[10, 0] = 12_345_678
    frame = pd.DataFrame({"kind": np.resize([*"abc"], N), "x": X[:, 0], "large": y > 3})
    frame = frame.assign(day=pd.date_range("2000", periods=N)[::-1], w=1.0 * (frame.index > 4))
    text, options = frame.to_csv(index=False).encode(), {"target": "large", "weights": "w"}
    card = server.api.fit(text, model=name, **options)
    [warning] = [each for each in card.warnings if "far beyond" in each]
    assert ": 12345678 in column 'x' of row 11 (line 12). The fit takes" in warning
    assert warning in server.api.inspect(text, **options).warnings
    assert warning.partition(" The fit")[0] in server.api.evaluate(text, model=name).warnings
    [note] = server.api.predict([["a", 1000]], model=name).warnings
    assert "past the training range in 'x'" in note


@pytest.mark.parametrize("value", [999_999, 5000])
def test_an_evaluation_gives_the_verdict_with_and_without_a_bad_row(server, served, value):
    X, y = draw(1)
    expected = server.api.evaluate(as_csv(X[1:], y[1:]), model=served)
    X[0, 0] = value
    found = server.api.evaluate(as_csv(X, y), model=served)
    assert (found.without_outliers, expected.without_outliers) == (expected.overall, None)
    assert_leaves_out(found, "row 1 (line 2)")
    assert any(f"{value} in column 'x' of row 1 (line 2)" in text for text in found.warnings)
    values = np.transpose(server.api.predict(X, model=served).quantile_values)
    losses = [
        mean_pinball_loss(y, v, alpha=q) for v, q in zip(values, (0.5, 0.9, 0.99), strict=True)
    ]
    assert found.overall.pinball == pytest.approx(np.mean(losses))


def test_one_bad_row_does_not_make_a_flat_model_the_better(clean, few_trees):
    X, y = draw(1)
    flat = TailRegressor().fit(draw()[0], np.random.default_rng(0).permutation(draw()[1]))
    X[0, 0] = 999_999
    found = evaluate(clean, X, y, against=flat)
    assert found["against"]["better"] != 2
    assert_leaves_out(found, "row 1", "Version 1 is better")


def test_a_bad_cell_hides_no_anomaly():
    X = np.random.default_rng(0).normal(20, 3, (N, 3))
    X[5, 0] = 9999
    model = TailDetector().fit(X)
    assert model.p_value([[100, 20, 20]])[0] < 1e-4
    assert model.score_samples(X).argmin() == 5


def test_bad_cells_leave_a_classifiers_trend():
    random = np.random.default_rng(0)
    X = random.normal(20, 3, (N, 2))
    y, far = X[:, 0] + random.logistic(0, 2, N) > 27, [[32, 20], [40, 20]]
    expected = TailClassifier().fit(X, y).predict_proba(far)
    X[np.flatnonzero(~y)[:5], 0] *= 1000
    model = TailClassifier().fit(X, y)
    assert_allclose(model.predict_proba(far), expected, atol=0.08)
    assert not any("capped" in text for text in model.warnings_)


def test_one_huge_percentage_does_not_let_a_bare_one_pass(server, name):
    rates = np.r_[892, np.random.default_rng(0).uniform(5, 30, 299).round(2)]
    loans = pd.DataFrame({"rate": [f"{rate}%" for rate in rates], "y": rates > 20})
    server.api.fit(loans, target="y", model=name, **QUICK | {"method": "auto"})
    with pytest.raises(ValueError, match="makes sense only as a percentage"):
        server.api.predict([[6]], model=name)


@pytest.mark.parametrize("n", [300, N])
def test_a_cap_withstands_a_value_past_it(n):
    X, y = draw(n=n)
    y = np.minimum(y, 5)
    y[y.argmax()] = 5.01
    model = TailRegressor().fit(X, y)
    assert model.predict_quantiles(FAR).max() == 5
    assert model.predict_exceedance(FAR, [5.5]).max() == 0
    assert any("count as lying at it: 5.01" in text for text in model.warnings_)


def test_a_floor_withstands_a_few_values_under_it():
    y = np.maximum(draw()[1] - 1, 0)
    y[:3] = -0.1, -1, -2
    scale = Scale.of(y)
    assert (scale.lowest, scale.point_mass) == (0, 0)


@pytest.mark.parametrize(
    "y",
    [
        np.repeat([0, 1, 2], [1800, 190, 2]),
        np.repeat([1, 2, 3, 4, 5], [30, 40, 100, 400, 5]),
        np.repeat([0, 1, 2, 3], [1995, 3, 1, 1]),
        np.repeat([1e3, 5e3, 1e4, 5e4, 7e4], [900, 600, 300, 100, 2]),
    ],
)
def test_the_last_few_of_a_thinning_tail_are_past_no_cap(y):
    assert Scale.of(y.astype(float)).highest > y.max()
