"""TailDetector: what it flags, and whether its p-values mean what they say."""

import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from scipy.spatial.distance import cdist, mahalanobis
from sklearn import metrics
from sklearn.ensemble import IsolationForest

from tailwise import InvalidInputError, TailDetector, evaluate, load, save, simulate_logistic
from tailwise.runtime import Distance
from tailwise.tasks.anomaly._calibration import Calibration
from tailwise.tasks.anomaly._mahalanobis import Logarithms, fit_mahalanobis
from tests.anomaly.tables import HUGE, NEGATIVE, PAIRED, UNPAIRED, usual
from tests.runtime.models import awkward_rows
from tests.shared_data import DATA, needs_data

X, NEW = usual(3000), usual(20_000, seed=1)


@pytest.fixture(scope="module")
def model():
    return TailDetector().fit(X)


def alarms(model, rows):
    return np.mean(model.predict(rows) == -1)


def test_it_flags_a_row_that_is_too_large_or_too_small_or_an_odd_combination(model):
    assert model.predict([PAIRED, UNPAIRED, HUGE, NEGATIVE]).tolist() == [1, -1, -1, -1]


@pytest.mark.parametrize("sign", [1, -1])
def test_an_amount_is_too_small_by_its_ratio_to_the_usual_ones(sign):
    amounts = sign * np.random.default_rng(0).lognormal(5, 0.5, (3000, 4))
    rows = sign * np.array([[amount, 150, 150, 150] for amount in (60, 3, 0, -1)])
    assert TailDetector().fit(amounts).predict(rows).tolist() == [1, -1, -1, -1]


@pytest.mark.parametrize(("scale", "shift"), [(1e-60, 0), (1e60, 0), (1, 1e12), (1, -1e4)])
def test_a_column_of_any_size_gives_a_file_that_opens(scale, shift, tmp_path):
    rows = np.c_[X[:200], scale * X[200:400, 0] + shift]
    save(model := TailDetector().fit(rows), tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").p_value(rows), model.p_value(rows))


def test_a_side_that_is_not_extreme_does_not_count():
    assert TailDetector(tails="upper").fit(X).predict([HUGE, NEGATIVE]).tolist() == [-1, 1]
    assert TailDetector(tails="lower").fit(X).predict([HUGE, NEGATIVE]).tolist() == [1, -1]


@pytest.mark.parametrize("law", ["normal", "random", "standard_cauchy", "poisson"])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_score_keeps_rising_past_the_training_range(law, sign):
    rows = getattr(np.random.default_rng(0), law)(size=(400, 3)).astype(float)
    far = np.zeros((25, 3))
    far[:, 0] = sign * 2 * abs(rows).max() * np.geomspace(1, 1e20, 25)
    model = TailDetector().fit(rows)
    assert (np.diff(model.score_samples(far)) < 0).all()
    assert (np.diff(model.p_value(far)) <= 0).all()


@pytest.mark.parametrize("rate", [0.2, 0.05, 0.01])
def test_the_rate_of_false_alarms_is_the_one_asked_for(model, rate):
    model = pickle.loads(pickle.dumps(model)).set_params(false_alarm_rate=rate)
    error = np.sqrt(rate * (1 - rate) / len(X))
    for rows in (NEW, X):  # a training row is not its own neighbour
        assert alarms(model, rows) == pytest.approx(rate, abs=2.5 * error)
        assert_array_equal(model.predict(rows) == -1, model.p_value(rows) <= rate)


def test_groups_keep_the_rate_for_new_groups():
    def draw(seed):
        random = np.random.default_rng(seed)
        centres = random.lognormal(size=(150, 5)).repeat(10, axis=0)
        return centres * random.lognormal(0, 0.01, centres.shape)

    grouped = TailDetector(0.1).fit(draw(0), groups=np.arange(1500) // 10)
    assert alarms(grouped, draw(1)) == pytest.approx(0.1, abs=0.06)
    assert alarms(TailDetector(0.1).fit(draw(0)), draw(1)) == pytest.approx(0.1, abs=0.06)
    assert alarms(TailDetector(0.1, ordered=False).fit(draw(0)), draw(1)) > 0.3


@pytest.mark.parametrize("times", [2, 5])
def test_copies_of_rows_keep_the_rate(times):
    model = TailDetector(0.05).fit(X[:600].repeat(times, axis=0))
    assert f"{600 * (times - 1):,} rows to be copies" in " ".join(model.warnings_)
    assert alarms(model, NEW) == pytest.approx(0.05, abs=0.025)


def test_copies_in_stated_groups_keep_the_rate_and_need_no_warning():
    model = TailDetector(0.05).fit(X[:600].repeat(5, axis=0), groups=np.arange(3000) // 5)
    assert "copies" not in " ".join(model.warnings_)
    assert alarms(model, NEW) == pytest.approx(0.05, abs=0.025)


def test_counts_in_just_enough_rows_get_no_warning():
    random = np.random.default_rng(0)
    counts = random.integers(0, 2, (500, 1)) * np.round(100 * X[:500, :1])
    assert TailDetector().fit(np.c_[X[:500], counts]).warnings_ == []


def test_time_order_keeps_the_rate_for_later_rows():
    rows = lfilter([1], [1, -0.98], np.random.default_rng(0).normal(size=(12_000, 6)), axis=0)
    assert alarms(TailDetector(0.05, ordered=True).fit(rows[:2000]), rows[2000:]) < 0.12
    assert alarms(TailDetector(0.05).fit(rows[:2000]), rows[2000:]) < 0.12
    assert alarms(TailDetector(0.05, ordered=False).fit(rows[:2000]), rows[2000:]) > 0.4


def test_the_rate_is_a_share_of_the_weight():
    def weights(rows):
        return np.where(rows[:, 0] > 3, 10.0, 1.0)

    flagged = TailDetector(0.1).fit(X, sample_weight=weights(X)).predict(NEW) == -1
    assert np.average(flagged, weights=weights(NEW)) == pytest.approx(0.1, abs=0.025)


def test_anomalies_in_the_training_rows_do_not_hide_in_each_other():
    cluster = np.random.default_rng(0).lognormal(0, 0.05, (80, 4)) * [30, 1, 30, 1]
    model = TailDetector(0.03).fit(np.vstack([X[:2000], cluster[:40]]))
    assert alarms(model, cluster[40:]) > 0.8


def test_a_few_rows_still_flag_a_wild_one_and_say_that_the_threshold_is_a_guess():
    model = TailDetector().fit(X[:30])
    assert model.predict([X[40], HUGE]).tolist() == [1, -1]
    assert "is extrapolated: the held-out rows count for 30" in model.warnings_[-1]


def test_a_constant_column_a_flag_and_missing_values():
    rows = np.c_[X[:500], np.zeros(500), np.arange(500) % 2]
    rows[::5, 0] = np.nan
    found = TailDetector().fit(rows).predict([[np.nan, 2, 2, 2, 0, 1], [2, 2, 2, 2, 1, 1]])
    assert found.tolist() == [1, -1]
    assert TailDetector().fit(np.ones((20, 2))).predict([[1, 1], [1, 2]]).tolist() == [1, -1]


def test_units_and_signs_do_not_matter(model):
    def changed(rows):
        return rows * [1e6, -1, 1e-6, 1]

    found = TailDetector().fit(changed(X)).score_samples(changed(NEW[:500]))
    assert_allclose(found, model.score_samples(NEW[:500]), rtol=0.05)


def test_reasons_name_the_column_at_fault(model):
    rows = np.array([[1.4, 1.4, 1.4, 60], [-9, 1.4, 1.4, 1.4]])
    found = model.reasons(rows)
    assert found.contributions.argmax(axis=1).tolist() == [3, 0]
    assert_allclose(found.contributions.sum(axis=1) + found.reference, -model.score_samples(rows))


def test_the_groups_of_columns_that_are_large_together():
    pair, triple = (simulate_logistic(5000, d, dependence=(0.05, 0.05), seed=d)[0] for d in (2, 3))
    model = TailDetector(tails=["upper"] * 2 + ["lower"] * 3).fit(np.c_[pair, -triple])
    first, second, *_ = json.loads(json.dumps(model.evidence_, allow_nan=False))["column_groups"]
    assert (first["columns"], first["sides"]) == (["x2", "x3", "x4"], ["lower"] * 3)
    assert (second["columns"], second["sides"]) == (["x0", "x1"], ["upper"] * 2)
    assert "has a low 'x2', a low 'x3', a low 'x4'." in model.evidence_["verdict"]
    # The L1 radius of a group of d equal columns passes a level in proportion to d.
    assert [first["share"], second["share"]] == pytest.approx([0.6, 0.4], abs=0.12)


def test_the_file_agrees_and_does_not_grow_with_the_table(tmp_path):
    sizes, rows = [], awkward_rows(300)
    for n in (6000, 60_000):
        save(model := TailDetector(0.05).fit(usual(n)), tmp_path / "model")
        sizes.append((tmp_path / "model").stat().st_size)
    assert sizes[1] < 1.2 * sizes[0]
    loaded = load(tmp_path / "model")
    assert np.isfinite(loaded.decision_function(rows)).all()
    for method in ("decision_function", "p_value", "radius"):
        assert_array_equal(getattr(loaded, method)(rows), getattr(model, method)(rows))
    assert alarms(loaded, NEW) == pytest.approx(0.05, abs=0.006)


@pytest.mark.parametrize("decimals", [0, 6], ids=["tied", "distinct"])
@pytest.mark.parametrize("width", [1, 4, 7])
def test_the_distance_agrees_with_scipy(width, decimals):
    random = np.random.default_rng(width)
    view = random.normal(size=(230, 2 * width)).round(decimals).astype(np.float32)
    scales = np.ones(width)
    places, _ = Distance.coordinates(view, scales)
    assert_allclose(places, 4 * np.arcsinh(view[:, :width] / 4) + 0.3 * view[:, width:], atol=1e-6)
    gaps = cdist(places, places[:200], "cityblock")

    def nearest(gaps, k):
        return np.array([row[1 : k + 1] if row[0] == 0 else row[:k] for row in np.sort(gaps)])

    near, far = nearest(gaps, 3).mean(axis=1), nearest(gaps[:, :70], 9)[:, -1]
    expected = np.maximum(near, 0.4 * far) + 0.5 * abs(view[:, width:]).sum(axis=1)
    found = Distance(scales, places[:200].T.copy(), 3, 9, 70, 0.4, 0.5)(view)
    assert_allclose(found, expected, rtol=1e-5, atol=1e-6)


def test_the_mahalanobis_distance_agrees_with_scipy():
    random = np.random.default_rng(0)
    view = np.c_[random.lognormal(size=(200, 2)) - 1, random.normal(size=200)].astype(np.float32)
    view[:, 1] += view[:, 0] + 1
    logs = np.c_[np.log(view[:, :2] + [1.0, 1.0]), np.arcsinh(view[:, 2])]
    standard = (logs - logs.mean(axis=0)) / logs.std(axis=0)
    precision = 0.02 * np.linalg.inv(np.corrcoef(logs.T) + 0.02 * np.eye(3))
    expected = [mahalanobis(row, np.zeros(3), precision) for row in standard]
    offered = Logarithms(
        np.array([-1.0, -1.0, -4.0]), np.full(3, 1e-6)
    )  # the last skews its column
    assert_allclose(fit_mahalanobis(view.astype(float), offered, 1.0)(view), expected, rtol=1e-5)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 30), min_size=2, max_size=60), st.floats(1e-6, 0.99))
def test_p_values_are_conformal_and_agree_with_the_threshold(held_out, rate):
    held_out, scores = np.array(held_out, float), np.arange(0, 99, 0.5)
    calibration = Calibration.fit(held_out, np.ones(len(held_out)))
    found, inside = calibration.p_value(scores), scores <= held_out.max()
    expected = (1 + (held_out >= scores[:, None]).sum(axis=1)) / (len(held_out) + 1)
    assert_allclose(found[inside], expected[inside])
    assert (np.diff(found) <= 0).all()
    assert_array_equal(found <= rate, scores > calibration.threshold(rate))


def test_an_evaluation_agrees_with_scikit_learn(model):
    rows, y = NEW[:1000].copy(), np.arange(1000) < 100
    rows[y] *= [1.5, 1, 1, 1]
    found, scores = evaluate(model, rows, y)["overall"], -model.score_samples(rows)
    assert found["roc_auc"] == pytest.approx(metrics.roc_auc_score(y, scores))
    assert found["average_precision"] == pytest.approx(metrics.average_precision_score(y, scores))
    assert found["recall"] == pytest.approx(alarms(model, rows[y]))
    assert evaluate(model, rows, np.where(y, -1, 1), positive=-1)["overall"] == found
    with pytest.raises(InvalidInputError, match="set `positive`"):
        evaluate(model, rows, np.where(y, -1, 1))


@pytest.mark.parametrize(
    ("options", "n", "words"),
    [
        ({"false_alarm_rate": 1}, 50, "false_alarm_rate=1 .* less than 1"),
        ({"k": "cv"}, 50, "needs labels"),
        ({}, 3, "at least 4 rows"),
    ],
)
def test_a_bad_fit_names_its_cause(options, n, words):
    with pytest.raises(InvalidInputError, match=words):
        TailDetector(**options).fit(X[:n])


@needs_data
def test_it_beats_an_isolation_forest_on_network_traffic():
    cells = np.loadtxt(DATA / "nsl_kdd.csv.gz", delimiter=",", skiprows=1)
    rows, y = cells[:, :-1], cells[:, -1] == 1
    test = np.append(np.flatnonzero(~y)[-4000:], np.flatnonzero(y)[:400])
    ours, theirs = (
        metrics.average_precision_score(y[test], -m.fit(rows[~y][:3000]).score_samples(rows[test]))
        for m in (TailDetector(), IsolationForest(random_state=0))
    )
    assert ours > 1.25 * theirs
