"""A regressor's figures, against scikit-learn's and against known laws."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import mean_pinball_loss

from tailwise import InvalidInputError, TailClassifier, TailRegressor, evaluate
from tailwise.contract.regression import QuantileFigures, QuantileRegion, RegressionEvidence
from tailwise.core.quantiles import PROBABILITIES
from tailwise.fitting import describe_target
from tailwise.tasks.regression._forest import QuantileForest
from tests.regression.tables import claims, columns, draw
from tests.serving import QUICK

TRAIN, NEW = draw(2500), draw(3000, seed=1)


@pytest.fixture(scope="module")
def model():
    return TailRegressor().fit(*TRAIN)


def test_the_figures_agree_with_scikit_learn(model):
    (X, y), wanted = NEW, [0.25, 0.95]
    weights = np.random.default_rng(0).uniform(0.1, 2, len(y))
    found = evaluate(model, X, y, sample_weight=weights, quantiles=wanted)
    values, usual = model.predict_quantiles(X, wanted), np.quantile(TRAIN[1], wanted)

    def loss(values, rows):
        parts = zip(np.broadcast_to(values, (len(y), 2))[rows].T, wanted, strict=True)
        own = {"sample_weight": weights[rows]}
        return np.mean([mean_pinball_loss(y[rows], v, alpha=q, **own) for v, q in parts])

    for part, rows in (
        (found["overall"], np.ones(len(y), bool)),
        (found["regions"]["extreme"], model.region(X) == "extreme"),
    ):
        assert part["pinball"] == pytest.approx(loss(values, rows))
        assert part["skill"] == pytest.approx(1 - loss(values, rows) / loss(usual, rows), abs=1e-3)
        coverage = dict(zip(*map(part["coverage"].get, ("quantiles", "exceeded")), strict=True))
        share = np.average((y > values[:, 1])[rows], weights=weights[rows])
        assert coverage[0.95] == pytest.approx(share)


def test_the_card_foretells_new_rows(model):
    evidence, new = model.evidence_, evaluate(model, *NEW)["overall"]
    assert evidence.keys() == RegressionEvidence.__annotations__.keys() - {"backtest"}
    assert evidence["overall"].keys() == QuantileFigures.model_fields.keys()
    assert evidence["regions"]["bulk"].keys() == QuantileRegion.model_fields.keys()
    for name in ("pinball", "skill"):
        low, high = evidence["overall"][f"{name}_interval"]
        assert low < new[name] < high
    assert evidence["verdict"].startswith("The model has skill")
    assert "The 0.99 quantile holds" in evidence["verdict"]


def test_the_trial_shows_a_forest_failing_past_its_rows():
    X = columns(3000, d=1)
    y = X[:, 0] * np.random.default_rng(0).lognormal(0, 0.2, 3000)
    trial = TailRegressor().fit(X, y).evidence_["extrapolation"]
    j = trial["coverage"]["quantiles"].index(0.99)
    assert trial["outcome"] == "gain"
    assert trial["coverage"]["exceeded"][j] < 0.05 < 0.3 < trial["forest_coverage"]["exceeded"][j]


@pytest.mark.parametrize("seed", range(4))
def test_noise_has_no_skill(seed):
    y = claims(1000, seed + 50)[1] if seed % 2 else draw(1000, seed + 50, "heavy")[1]
    evidence = TailRegressor().fit(columns(1000, seed, d=20), y).evidence_
    assert evidence["verdict"].startswith("The model shows no skill")


@pytest.mark.parametrize("width", [120, 600])
def test_many_columns_of_noise_do_not_narrow_the_quantiles(width):
    random = np.random.default_rng(0)
    model = TailRegressor().fit(random.normal(size=(300, width)), random.normal(size=300))
    assert model.evidence_["overall"]["has_skill"] is False
    assert (
        stats.norm.sf(model.predict_quantiles(random.normal(size=(300, width)), 0.9)).mean() < 0.14
    )


def test_a_target_that_has_grown_breaks_the_quantiles(model):
    found = evaluate(model, NEW[0], 1.5 * NEW[1])
    assert "The 0.99 quantile does not hold" in found["verdict"]
    assert not any(found["overall"]["coverage"]["holds"][1:])


def test_ties_at_zero_do_not_count_against_a_quantile():
    model = TailRegressor().fit(*claims(2500)[:2])
    coverage = evaluate(model, *claims(2500, seed=1)[:2])["overall"]["coverage"]
    j = coverage["quantiles"].index(0.5)
    assert coverage["exceeded"][j] < 0.25 < 0.9 < coverage["reached"][j]
    assert coverage["holds"][j]


def test_the_better_model_is_the_same_from_either_side(model):
    blind = TailRegressor().fit(TRAIN[0][::-1][:500], TRAIN[1][:500])
    first, second = evaluate(model, *NEW, against=blind), evaluate(blind, *NEW, against=model)
    assert (first["against"]["better"], second["against"]["better"]) == (1, 2)
    assert first["against"]["overall"] == second["overall"]


def test_few_rows_give_no_conclusion(model):
    found = evaluate(model, NEW[0][:1], NEW[1][:1])
    assert found["verdict"].startswith("The model has too few rows")
    assert (found["overall"]["skill"], found["target_tail"]) == (None, None)
    found = evaluate(model, NEW[0][:100], NEW[1][:100], quantiles=0.999)
    assert "The 0.999 quantile is unclear, since there are too few rows" in found["verdict"]


def test_another_task_cannot_be_mixed_in(model):
    X, y = NEW[0][:200], NEW[1][:200]
    classifier = TailClassifier(**QUICK).fit(X, y > 1.5)
    with pytest.raises(InvalidInputError, match="predicts a number, but version 2 tells"):
        evaluate(model, X, y, against=classifier)
    with pytest.raises(InvalidInputError, match='`quantiles` is an option of task="regression"'):
        evaluate(classifier, X, y > 1.5, quantiles=[0.5])


@pytest.mark.parametrize("repeats", [1, 10])
def test_the_interval_of_the_tail_index_covers_it(repeats):
    clusters, covered = np.repeat(np.arange(2000), repeats), 0
    for seed in range(100):
        values = stats.pareto(2).rvs(2000, random_state=seed)[clusters]
        values *= np.random.default_rng(seed).uniform(1, 1.001, len(values))
        low, high = describe_target(values, clusters)["tail_index_interval"]
        covered += low < 2 < (high or np.inf)
    assert covered >= 85


def test_a_light_tail_is_called_light():
    values = np.random.default_rng(0).normal(10, 1, 5000)
    found = describe_target(values, np.arange(5000))
    assert (found["shape"], found["tail_index_interval"][1]) == ("light", None)


def test_a_quantile_forest_of_one_leaf_gives_the_weighted_quantiles():
    (X, y), weights = draw(501), np.random.default_rng(0).uniform(0.5, 2, 501)
    view, stump = X.astype(np.float32), RandomForestRegressor(3, min_samples_leaf=501)
    expected = np.quantile(y, PROBABILITIES, weights=weights, method="inverted_cdf")
    assert_allclose(QuantileForest.fit(stump, view, y, weights)(view[:2]), [expected] * 2)
