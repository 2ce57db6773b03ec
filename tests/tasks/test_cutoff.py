import numpy as np
import pytest
from scipy.special import expit

from tailwise import InvalidInputError, TailClassifier, load, save, simulate_logistic
from tailwise.tasks.classification._cutoff import at_false_alarm_rate, least_cost
from tests.serving import QUICK

X, y = simulate_logistic(1500, dependence=(0.3, 0.6))
NEW, LABELS = simulate_logistic(20_000, dependence=(0.3, 0.6), seed=1)
pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("n", [39, 199, 999])
def test_a_new_row_passes_the_cutoff_at_the_rate(n):
    """The i-th largest of n uniform values is passed with a probability of i / (n + 1)."""
    values = np.random.default_rng(n).random(n)
    expected = np.sort(values)[-((n + 1) // 20)]
    assert at_false_alarm_rate(values, np.ones(n), 0.05) == pytest.approx(expected, rel=1e-4)


def test_ties_and_weights_never_raise_the_rate():
    values, weights = np.repeat([0.1, 0.5, 0.9], [80, 16, 4]), np.ones(100)
    assert at_false_alarm_rate(values, weights, 0.1) == pytest.approx(0.5, rel=1e-4)
    assert at_false_alarm_rate(values, np.where(values == 0.9, 5, weights), 0.1) > 0.9


@pytest.mark.parametrize(("d", "rate"), [(1, 0.2), (2, 0.05), (2, 0.2), (4, 0.1)])
def test_the_card_is_true_of_a_table_whose_rows_repeat(d, rate, few_trees, tmp_path):
    rng = np.random.default_rng(d)
    flags = rng.integers(2, size=(20_000, d))
    labels = rng.random(len(flags)) < 0.1 + 0.5 * flags[:, 0]
    model = TailClassifier(false_alarm_rate=rate).fit(flags[:1500], labels[:1500])
    save(model, tmp_path / "model")
    alarm, said = load(tmp_path / "model").predict(flags), model.evidence_["overall"]
    assert said["false_alarms"] == np.sum(alarm[:1500] & ~labels[:1500])
    assert said["recall"] == pytest.approx(alarm[labels].mean(), abs=0.05)
    assert alarm[~labels].mean() < 1.2 * rate
    assert any("a rate of only 0:" in text for text in model.warnings_) == (not alarm.any())


@pytest.mark.parametrize("cost", [0.2, 1, 9])
def test_the_cheapest_cutoff_is_found_whether_or_not_probabilities_are_true(cost):
    rng = np.random.default_rng(0)
    true = expit(rng.normal(-1, 2, 20_000))
    labels, weights = rng.random(len(true)) < true, np.ones(len(true))
    assert least_cost(labels, true, weights, cost) == pytest.approx(1 / (1 + cost))
    assert least_cost(labels, true**3, weights, cost) ** (1 / 3) == pytest.approx(
        1 / (1 + cost), abs=0.07
    )


def test_the_card_tells_what_to_expect_of_the_chosen_cutoff(tmp_path):
    model = TailClassifier(false_alarm_rate=0.05).fit(X, y)
    said, alarm = model.evidence_["overall"], model.predict(NEW) == 1
    assert said["cutoff"] == model.cutoff_ > 0.5 == model.cutoff
    assert said["false_alarms"] == int(0.05 * (np.sum(y == 0) + 1)) - 1
    for name, label in (("false_alarm_rate", 0), ("recall", 1)):
        low, high = said[f"{name}_interval"]
        assert low < alarm[label == LABELS].mean() < high

    save(model, tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert (loaded.card["cutoff"], loaded.cutoff_) == (model.cutoff_, model.cutoff_)
    assert loaded.card["options"]["false_alarm_rate"] == 0.05
    assert "cutoff" not in loaded.card["options"]


@pytest.mark.parametrize(
    ("options", "end"), [({"false_alarm_rate": 0.05}, 0), ({"cutoff": 0.25}, 1)]
)
def test_the_intervals_hold_for_a_model_with_no_skill(options, end):
    flips = np.random.default_rng(0).random(len(y)) < 0.3
    model = TailClassifier(**options).fit(X, flips)
    said, alarms = model.evidence_["overall"], model.predict(NEW).mean()
    assert said["has_skill"] is False
    for low, high in (said["recall_interval"], said["false_alarm_rate_interval"]):
        assert low <= alarms <= high
        assert (low, high)[end] == end
        assert high - low < 0.3


def test_a_costly_miss_lowers_the_cost_on_new_rows(few_trees):
    def cost(model):
        alarm = model.predict(NEW) == 1
        return np.mean(np.where(LABELS == 1, 10 * ~alarm, alarm))

    plain, chosen = (TailClassifier(miss_cost=c).fit(X, y) for c in (None, 10))
    assert np.array_equal(plain.predict_proba(NEW), chosen.predict_proba(NEW))
    assert cost(chosen) < 0.5 * cost(plain)


@pytest.mark.parametrize("cutoff", [0.9, 0.5])
def test_a_cutoff_set_later_overrides_the_chosen_one(cutoff, tmp_path):
    model = TailClassifier(**QUICK, miss_cost=4).fit(X[:300], y[:300])
    save(model.set_params(cutoff=cutoff), tmp_path / "model")
    card = load(tmp_path / "model").card
    assert model.cutoff_ == card["cutoff"] == card["options"]["cutoff"] == cutoff
    assert (model.predict(X) == (model.predict_proba(X)[:, 1] > cutoff)).all()
    assert card["options"].get("miss_cost") is None


def test_a_rate_that_the_rows_cannot_show_is_warned_of():
    model = TailClassifier(**QUICK, false_alarm_rate=0.001).fit(X[:300], y[:300])
    assert any("rough" in text and "10,000" in text for text in model.warnings_)
    assert model.evidence_["overall"]["false_alarms"] == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"false_alarm_rate": 0}, "false_alarm_rate=0 .* greater than 0"),
        ({"false_alarm_rate": 5}, "false_alarm_rate=5 .* less than 1"),
        ({"false_alarm_rate": "often"}, "false_alarm_rate='often' .* number"),
        ({"miss_cost": -1}, "miss_cost=-1 .* greater than 0"),
        ({"miss_cost": np.nan}, "miss_cost=nan .* finite"),
        ({"miss_cost": True}, "miss_cost=True .* a number"),
        ({"miss_cost": 2, "false_alarm_rate": 0.1}, "only one"),
        ({"miss_cost": 2, "cutoff": 0.1}, "only one"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        TailClassifier(**options).fit(X, y)
