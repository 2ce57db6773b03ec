import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from tailwise import InvalidInputError, TailClassifier, load, save, simulate_logistic
from tailwise.fitting._scaled_logistic import ScaledLogistic
from tests.shared_data import DATA, needs_data

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
FAR = np.geomspace(1e-3, 1e300, 40)


def random_fit(seed):
    """Labels that go against the constraints, on columns of every kind, with gaps."""
    rng = np.random.default_rng(seed)
    X, y = simulate_logistic(700, 5, seed=rng)
    X[:, 2] *= rng.choice([-1, 1], len(X))
    X[:, 3], X[:, 4] = X[:, 3].round().clip(0, 6), X[:, 4] > 2
    y = y ^ (np.sin(2 * np.log(X[:, 0])) > 0.7)
    X[rng.random(X.shape) < rng.choice([0, 0.15], 5)] = np.nan
    signs = rng.choice([-1, 0, 1], 5) if seed % 4 else rng.choice([-1, 1], 5)
    signs[seed % 3] = signs[seed % 3] or 1
    model = TailClassifier(
        monotone=signs,
        tails=rng.choice(["upper", "lower", "both", "none"], 5, p=[0.5, 0.2, 0.2, 0.1]).tolist(),
        norm=["l1", "l2", "max"][seed % 3],
        bulk={5: {"name": "forest", "n_estimators": 9}, 6: "boosting"}.get(seed),
        extreme={7: "knn"}.get(seed),
        ordered=seed == 8,
    )
    return model.fit(X, y, rng.exponential(size=len(y)) if seed == 9 else None), X, signs


@pytest.mark.parametrize("seed", range(12))
def test_no_row_moves_against_its_constraint(seed, few_trees, tmp_path):
    model, X, signs = random_fit(seed)
    save(model, tmp_path / "model")
    rng = np.random.default_rng(seed)
    rows = np.r_[X[:30], X[np.argsort(-model.radius(X))[:15]]]
    rows = np.r_[rows, rows * 10.0 ** rng.integers(-2, 6, rows.shape)]
    rows[rng.random(rows.shape) < 0.15] = np.nan
    for j in np.flatnonzero(signs):
        steps = np.unique(np.r_[-FAR, FAR, np.nanquantile(X[:, j], np.linspace(0, 1, 120) ** 0.5)])
        paths = np.repeat(rows, len(steps), axis=0)
        paths[:, j] = np.tile(steps, len(rows))
        for each in (model, load(tmp_path / "model")):
            answers = each.predict_proba(paths)[:, 1].reshape(len(rows), -1)
            assert (signs[j] * np.diff(answers)).min() >= -1e-12
        if j in model.tail_columns_:
            is_extreme = (model.region(paths) == "extreme").reshape(len(rows), -1)
            assert np.diff(is_extreme).any()


def test_it_follows_the_positive_class_and_the_columns_names(few_trees):
    X, _ = simulate_logistic(500, 2)
    frame, y = pd.DataFrame(X, columns=["rain", "dam"]), np.where(X[:, 0] > X[:, 1], "flood", "no")
    model = TailClassifier(monotone={"rain": 1, "dam": -1}, positive="flood").fit(frame, y)
    rows = pd.DataFrame({"rain": [1, 9], "dam": [3, 3]})
    assert model.predict(rows).tolist() == ["no", "flood"]
    assert model._model.card["options"]["monotone"] == {"rain": 1, "dam": -1}


def test_the_card_tells_a_true_constraint_from_a_false_one():
    X, _ = simulate_logistic(1200, 3)
    y = np.random.default_rng(0).random(len(X)) < expit(2 * np.log(X[:, 0] / X[:, 1]))
    free, true, false = (TailClassifier(monotone={0: s}).fit(X, y).evidence_ for s in (0, 1, -1))
    assert free["monotone"] is None
    for found in (true, false):
        cost = found["overall"]["brier"] - free["overall"]["brier"]
        assert found["monotone"]["cost"] == pytest.approx(cost)
    assert "no clear difference" in true["monotone"]["verdict"]
    assert "raise the Brier score" in false["monotone"]["verdict"]
    assert false["monotone"]["cost_interval"][0] > max(0, true["monotone"]["cost_interval"][1])


@needs_data
def test_more_water_never_lowers_the_risk_on_the_danube():
    table = pd.read_csv(DATA / "danube_flood.csv.gz").to_numpy()[-6000:]
    (X, y), (new, labels) = ((part[:, :-1], part[:, -1]) for part in np.split(table, 2))
    free, model = (TailClassifier(monotone=[s] * 8, ordered=True).fit(X, y) for s in (0, 1))
    wetter = new * np.random.default_rng(0).choice([1, 1.1, 3], new.shape, p=[0.8, 0.1, 0.1])
    assert (free.predict_proba(wetter) - free.predict_proba(new))[:, 1].min() < 0
    assert (model.predict_proba(wetter) - model.predict_proba(new))[:, 1].min() >= 0
    losses = [np.mean((each.predict_proba(new)[:, 1] - labels) ** 2) for each in (model, free)]
    assert losses[0] < 1.15 * losses[1]


def test_a_coefficient_held_at_zero_is_a_column_left_out():
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(500, 3)), rng.exponential(size=500)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    y = rng.random(500) < expit(X @ [1, -1, 2])
    found = ScaledLogistic(0.1, monotonic_cst=np.array([1, 1, 0])).fit(X, y, weights)
    expected = LogisticRegression(C=0.1, tol=1e-8).fit(X[:, ::2], y, weights)
    assert found.coef_[0] == pytest.approx(np.insert(expected.coef_, 1, 0), abs=1e-3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"monotone": {"depth": 1}}, "'depth', which the table lacks"),
        ({"monotone": {0: 2}}, "give 1 if"),
        ({"monotone": {0: True}}, "give 1 if"),
        ({"monotone": [1, 1]}, "each of the 4 columns"),
        ({"monotone": 1}, "each of the 4 columns"),
        ({"monotone": {0: 1}, "method": "angular"}, 'needs method="auto"'),
        ({"monotone": {0: 1}, "bulk": "knn"}, "knn cannot be made monotone"),
    ],
)
def test_what_cannot_be_promised_is_refused(options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        TailClassifier(**options).fit(*simulate_logistic(100))
