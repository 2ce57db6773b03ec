import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.api import WLS
from statsmodels.stats.proportion import proportion_confint

from tailwise import TailClassifier, simulate_logistic
from tailwise.fitting._intervals import Sample
from tailwise.fitting._stacking import Stack
from tailwise.tasks.classification._objective import BinaryObjective
from tests.shared_data import DATA, needs_data

X, y = simulate_logistic(400)
rng = np.random.default_rng(0)
KEYS = {
    *("verdict", "outcome", "risk", "candidates", "k_curve", "extrapolation"),
    *("n_tail_columns", "tails", "directions", "radius_dependence", "df_estimates"),
    *("overall", "forest", "importance", "monotone"),
}
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def evidence(rows, labels, **options):
    return (
        TailClassifier("angular", extreme="knn", bulk="knn", **options).fit(rows, labels).evidence_
    )


AWKWARD = {
    "two rows": (X[:2], [0, 1], "too_few"),
    "ten rows": (X[:10], np.arange(10) % 2, "too_few"),
    "one positive": (X, np.arange(400) == 5, "too_few"),
    "a tail of one class": (X, ((X > 0.7) & (X < 3)).all(axis=1), "too_few"),
    "no tail": (X > 2, y, "too_few"),
    "constant": (np.ones((50, 2)), y[:50], "too_few"),
    "one column": (X[:, :1], y, None),
    "discrete": (X.round().clip(0, 9), y, None),
    "missing": (np.where(rng.random(X.shape) < [0.3, 0.3, 0, 1], np.nan, X), y, None),
    "vast": (np.r_[X[2:] * [1e290, 1e-310, 1, -1], [[1.7e308] * 4, [-1.7e308] * 4]], y, None),
    "wide": (rng.pareto(1, (60, 400)), y[:60], None),
}


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("method", ["auto", "angular"])
def test_awkward_tables_give_a_model_and_small_plain_evidence(method, name, few_trees):
    rows, labels, outcome = AWKWARD[name]
    learners = {"extreme": "knn", "bulk": "knn"} if method == "angular" else {}
    model = TailClassifier(method, tails="both", **learners).fit(rows, labels)
    assert_allclose(model.predict_proba(rows).sum(axis=1), 1)

    text = json.dumps(model.evidence_, allow_nan=False)
    assert json.loads(text) == model.evidence_
    assert len(text) < 100_000
    assert model.evidence_.keys() == KEYS | {"findings"}
    for tail in model.evidence_["tails"]:
        assert min(min(tail[part][axis]) for part in ("points", "line") for axis in tail[part]) > 0
    if method == "angular":  # ⌊√n⌋ rows are too few, if its learners can spare any
        assert model.evidence_["outcome"] in ("too_few", "untested")
    elif outcome:
        assert model.evidence_["outcome"] == outcome


def test_choosing_among_equals_shows_no_gain():
    """Twelve members are equally noisy, and the bulk model is as good as their best blend."""
    chosen, reported = [], []
    everyone, regions = np.ones(60, bool), np.arange(60) < np.c_[[60, 30, 15]]
    for seed in range(150):
        draws = np.random.default_rng(seed)
        labels = draws.random(60) < 0.5
        answers = np.c_[np.full(60, 0.5), draws.random((60, 12)).round()]
        rows = labels, np.ones(60), everyone, everyone
        stack = Stack(
            BinaryObjective(),
            answers[:, None],
            1,
            np.ones(13),
            np.ones(13, bool),
            *rows,
            regions,
            np.zeros(60),
        )
        _, _, routed = stack.cross_fit(np.arange(60) % 5)
        reported.append(0.25 - np.mean((routed[:, 0] - labels) ** 2))
        chosen.append(0.25 - np.mean((answers @ stack.choose(everyone).extreme - labels) ** 2))
    assert np.mean(reported) < 0 < np.mean(chosen)


def test_coin_flips_bring_no_gain(few_trees):
    flips = [np.random.default_rng(seed).random(400) < 0.4 for seed in range(100, 112)]
    found = [TailClassifier().fit(X, labels).evidence_ for labels in flips]
    assert sum(e["outcome"] == "gain" for e in found) <= 1
    assert np.mean([e["risk"]["gain"][0] for e in found]) < 0.003
    assert "no gain" in found[0]["verdict"]


def test_two_forests_are_scored_out_of_bag():
    forest = {"name": "forest", "n_estimators": 50, "oob_score": True}
    model = TailClassifier("angular", k=100, extreme=forest, bulk=forest).fit(X, y)
    extreme, bulk = (
        blend[0].scorer.estimator.oob_decision_function_[:, 1]
        for blend in (model._model.predictor.extreme, model._model.predictor.bulk)
    )
    top, risk = np.argsort(-model.radius(X), kind="stable")[:99], model.evidence_["risk"]
    assert risk["brier"][0] == pytest.approx(np.mean((extreme[:99] - y[top]) ** 2))
    assert risk["plain_brier"][0] == pytest.approx(np.mean((bulk[top] - y[top]) ** 2))


def test_tails_are_drawn_as_they_are():
    columns = np.c_[-1 - rng.pareto(2, 5000), rng.exponential(size=5000), rng.random(5000)]
    found = evidence(columns, np.arange(5000) % 2, tails=["lower", "upper", "upper"])
    assert [tail["shape"] for tail in found["tails"]] == ["heavy", "light", "irregular"]
    heavy = found["tails"][0]
    assert heavy["side"] == "lower"
    assert heavy["own_index_interval"][0] < 2 < heavy["own_index_interval"][1]
    x, survival = heavy["points"].values()
    assert_allclose([np.mean(heavy["origin"] - columns[:, 0] >= v) for v in x], survival, atol=3e-4)
    slope = np.diff(np.log(heavy["line"]["survival"])) / np.diff(np.log(heavy["line"]["x"]))
    assert slope == pytest.approx(-heavy["tail_index"], rel=1e-4)


def shapes(columns):
    return [tail["shape"] for tail in evidence(columns, np.arange(len(columns)) % 2)["tails"]]


@pytest.mark.parametrize("n", [30, 80, 500])
def test_a_tail_is_heavy_only_if_the_data_show_it(n):
    draws, size = np.random.default_rng(n), (n, 60)
    assert "heavy" not in shapes(draws.random(size))
    assert shapes(draws.normal(10, 1, size)).count("heavy") <= 1
    assert shapes(draws.exponential(size=size)).count("heavy") <= 4  # the test's level is 2.5%
    assert shapes(1 + draws.pareto(1, size)).count("heavy") >= {30: 25, 80: 50, 500: 60}[n]


@needs_data
def test_no_column_of_ecoli_is_heavy():
    table = np.loadtxt(DATA / "awkward/ecoli.data", usecols=range(1, 8))
    assert "heavy" not in shapes(table)


def test_directions_are_those_of_the_extreme_rows():
    model = TailClassifier("angular", k=21, extreme="knn", bulk="knn").fit(X, y)
    largest, shown = np.argsort(-model.radius(X))[:20], model.evidence_["directions"]
    assert_allclose(shown["angle"], model.angle(X[largest]), atol=1e-4)
    assert shown["positive"] == (y[largest] == 1).tolist()
    assert len(evidence(*simulate_logistic(700), k=1.0)["directions"]["angle"]) == 500


def test_a_leading_column_is_found_among_all_the_columns():
    rows, labels = simulate_logistic(400, d=20)
    model = TailClassifier("angular", k=41, extreme="knn", bulk="knn")
    shown = model.fit(rows, labels).evidence_["directions"]
    angle = model.angle(rows[np.argsort(-model.radius(rows))[:40]])
    assert_allclose(shown["leading_share"], angle.max(axis=1), atol=1e-4)
    assert shown["leading_column"] == [f"x{j}" for j in angle.argmax(axis=1)]
    assert not set(shown["leading_column"]) <= set(shown["columns"])


def test_a_label_that_follows_the_radius_is_noticed():
    rows, labels = simulate_logistic(4000)
    assert evidence(rows, labels)["radius_dependence"]["depends"] is False
    found = evidence(rows, rows.sum(axis=1) > 200)["radius_dependence"]
    assert found["depends"] is True
    assert "rises" in found["verdict"]


def test_clustered_intervals_agree_with_statsmodels():
    clusters = np.arange(120) // 6
    values, weights = (rng.random(20)[clusters] + rng.random(120)) / 2, np.tile(rng.random(6), 20)
    fit = WLS(values, np.ones(120), weights).fit(cov_type="cluster", cov_kwds={"groups": clusters})
    mean, interval = Sample(weights, clusters).mean(values, 0.0, 1.0)
    assert_allclose(interval, mean + stats.t.ppf([0.025, 0.975], 19) * fit.bse)
    assert mean == pytest.approx(fit.params[0])


def test_intervals_hold_under_heavy_tailed_weights():
    draws, covered = np.random.default_rng(0), np.zeros(2)
    for _ in range(400):
        sample, values = Sample.of(300, 1 + draws.pareto(1.1, 300)), draws.random(300)
        found = (sample.mean(values, 0, 1)[1], 0.5), (sample.rate(values < 0.2)[1], 0.2)
        covered += [low < true < high for (low, high), true in found]
    assert covered.min() >= 0.93 * 400


def test_one_cluster_gives_no_interval():
    for sample in (Sample(np.ones(9), np.zeros(9, int)), Sample.of(9, 1e-20 ** np.arange(9))):
        assert sample.mean(np.arange(9.0), 0, 9)[1] is sample.rate(np.arange(9) < 4)[1] is None


def test_copies_of_a_row_do_not_narrow_a_rate():
    events = np.arange(20) < 7
    copies = Sample(np.ones(100), np.arange(100) // 5).rate(np.repeat(events, 5))
    # Korn and Graubard's count of the rows that 20 clusters are worth.
    n = 20 * (stats.t.ppf(0.975, 99) / stats.t.ppf(0.975, 19)) ** 2
    assert_allclose(copies[1], proportion_confint(0.35 * n, n, method="wilson"))
    alone = Sample.of(20).rate(events)
    assert_allclose(alone[1], stats.binomtest(7, 20).proportion_ci(method="wilson"))
