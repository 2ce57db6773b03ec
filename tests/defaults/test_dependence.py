"""Copies, repeated ids and dependent neighbours are held out together, and nothing else is."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.signal import lfilter
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from tailwise import TailClassifier, TailDetector, TailRegressor
from tailwise.core.dependence import Observations
from tailwise.core.folds import renumbered, stretches
from tailwise.fitting import Sample
from tests.tables.helpers import fit

pytestmark = pytest.mark.usefixtures("full_size")


def independent(seed, n=1000):
    """Amounts, a count, a code and a flag; and a target of one of four kinds."""
    random = np.random.default_rng(seed)
    amount, other = 1 + random.pareto(2, (2, n))
    X = np.c_[amount, other * amount, random.poisson(2, n), random.integers(0, 9, n), amount > 2]
    signal = amount * random.lognormal(0, 0.5, n)
    y = [signal > 1.5, signal > 6, signal, np.digitize(signal, [1, 2, 4])][seed % 4]
    return X, y.astype(float)


def observed(X, y=None, categories=()):
    return Observations([*np.asarray(X, float).T], y, categories)


def series(seed, n=1000, memory=0.9):
    random = np.random.default_rng(seed)
    X = lfilter([1], [1, -memory], random.normal(size=(n, 3)), axis=0)
    return X, X[:, 0] + random.normal(size=n)


def test_independent_tables_are_not_taken_for_dependent():
    for seed in range(100):
        X, y = independent(seed, n=(60, 300, 2000)[seed % 3])
        for rows in observed(X, y), observed(X):
            assert rows.group_copies() is None
            assert not rows.neighbours_depend(None)


@pytest.mark.parametrize("keys", [[0], [1], [2], [3], [4], [0, 3], [1, 2, 4], [5]])
@pytest.mark.parametrize("sign", [1, -1])
def test_sorting_makes_no_rows_dependent(keys, sign):
    for seed in range(12):
        X, y = independent(seed)
        order = np.lexsort(sign * np.c_[X, y][:, keys].T)
        assert not observed(X[order], y[order]).neighbours_depend(None)
        assert keys == [5] or not observed(X[order]).neighbours_depend(None)


@pytest.mark.parametrize("dtype", [float, object])
def test_a_regressor_takes_rows_sorted_by_their_target_for_independent(dtype):
    X, y = independent(2, n=300)
    order = np.argsort(y)
    assert not TailRegressor("angular").fit(X[order], y[order].astype(dtype)).inferred_["ordered"]


def test_sorting_by_a_category_or_by_what_decides_the_target_makes_none_either():
    random = np.random.default_rng(0)
    shop, x = random.permutation(200).repeat(10), np.sort(random.normal(size=2000))
    y = random.normal(size=200)[shop] + random.normal(0, 0.3, 2000)
    assert not observed(np.c_[shop, random.normal(size=2000)], y, [0]).neighbours_depend(None)
    for target in x**2, np.sin(3 * x), 1.0 * (abs(x) < 1):
        assert not observed(np.c_[x, x**3], target).neighbours_depend(None)


@pytest.mark.parametrize("seed", range(10))
def test_a_series_is_dependent_even_beside_its_clock(seed):
    X, y = series(seed)
    day = np.arange(1000)
    for columns in X, np.c_[X, day], np.c_[X, day // 365, day // 30 % 12]:
        for target in y, 1.0 * (y > 2), None:
            assert observed(columns, target).neighbours_depend(None)


def test_a_countdown_is_dependent_and_batches_that_are_each_sorted_are_not():
    X, y = independent(2)
    assert observed(X, 200.0 - np.arange(1000) % 200).neighbours_depend(None)
    order = np.lexsort((y, np.arange(1000) // 100))
    assert not observed(X[order], y[order]).neighbours_depend(None)


def test_spells_of_large_returns_are_dependent():
    random = np.random.default_rng(0)
    volatility = np.exp(lfilter([0.15], [1, -0.98], random.normal(size=3000)))
    returns = volatility * random.normal(size=3000)
    assert observed(returns[:-1, None], returns[1:]).neighbours_depend(None)


@pytest.mark.parametrize("share", [0.05, 0.3, 1, 4])
@pytest.mark.parametrize("seed", range(4))
def test_copies_are_found_however_many_there_are(share, seed):
    X, y = independent(seed)
    random = np.random.default_rng(seed)
    rows = random.permutation(np.append(np.arange(1000), random.choice(1000, int(1000 * share))))
    for target in y[rows], None:
        assert adjusted_rand_score(observed(X[rows], target).group_copies(), rows) == 1


@pytest.mark.parametrize("levels", [(10**9,), (10**9, 3), (8,) * 6, (90, 70, 12, 5)])
def test_a_doubled_table_is_found_with_little_to_tell_rows_apart(levels):
    random = np.random.default_rng(0)
    X, y = random.integers(0, levels, (1000, len(levels))), 1.0 * (random.random(1000) < 0.2)
    rows = random.permutation(2000) // 2
    assert adjusted_rand_score(observed(X[rows], y[rows]).group_copies(), rows) > 0.95


def test_copies_of_categories_are_known_by_their_amounts():
    random = np.random.default_rng(0)
    X, y, rows = random.integers(0, 4, (500, 3)), random.lognormal(size=500), np.arange(1000) // 2
    assert_array_equal(observed(X[rows], y[rows]).group_copies(), rows)


@pytest.mark.parametrize("levels", [(2, 2), (3, 4, 5), (10,), (5,) * 6, (2,) * 12, (60, 2, 4)])
def test_categories_that_coincide_are_no_copies(levels):
    for seed in range(10):
        random = np.random.default_rng(seed)
        shared = random.normal(size=(2000, 1)) * (seed % 2)
        shares = 0.5 + (shared + random.normal(size=(2000, len(levels)))) / 5
        X = np.floor(shares.clip(0, 0.99) * levels)
        y = 1.0 * (X[:, 0] + random.normal(size=2000) * (seed % 3) > X[:, 0].mean())
        indicators = pd.get_dummies(pd.DataFrame(X).astype(str))
        for columns in X, indicators, np.c_[X, X[:, 0] ** 2]:
            assert observed(columns, y).group_copies() is None


def test_a_table_of_categories_fits_as_if_every_row_were_alone(few_trees):
    random = np.random.default_rng(0)
    X = random.integers(0, 4, (600, 3))
    y = random.random(600) < X[:, 0] / 4
    alone = TailClassifier(ordered=False).fit(X, y, groups=np.arange(600))
    assert TailClassifier().fit(X, y).evidence_ == alone.evidence_


def test_the_card_of_a_doubled_table_holds_on_new_rows(full_size_server, name):
    X, y = independent(0, n=4000)
    table = pd.DataFrame(X, columns=[*"abcde"]).assign(y=y)
    table["shop"] = [f"shop {i}" for i in np.random.default_rng(0).integers(0, 150, 4000)]
    doubled = pd.concat([table[:700]] * 2).sample(frac=1, random_state=0)
    card = full_size_server.api.fit(doubled, target="y", false_alarm_rate=0.1, model=name)
    found = full_size_server.api.predict(table[700:], model=name)
    assert "Found 700 rows to be copies" in " ".join(card.warnings)
    honest = roc_auc_score(y[700:], found.probability)
    assert card.evidence["overall"]["roc_auc"] == pytest.approx(honest, abs=0.04)
    assert np.mean(np.array(found.prediction)[y[700:] == 0]) == pytest.approx(0.1, abs=0.05)


@pytest.mark.parametrize("kind", ["number", "classes", "anomaly"])
def test_copies_are_grouped_in_every_task(kind, few_trees):
    X, y = independent({"number": 2, "classes": 3, "anomaly": 0}[kind], n=150)
    rows = np.random.default_rng(0).permutation(300) // 2
    make = {"number": TailRegressor, "classes": TailClassifier, "anomaly": TailDetector}[kind]
    stated = make().fit(X[rows], y[rows], groups=rows)
    assert make().fit(X[rows], y[rows]).evidence_ == stated.evidence_


def visits(label, n=200, each=4):
    """Each customer's rows are alike, and share a label that no column explains."""
    random = np.random.default_rng(0)
    who = random.permutation(n * each) // each
    x = random.lognormal(size=(n, 2))[who] * random.lognormal(0, 0.01, (n * each, 2))
    ids = [label(i) for i in who]
    return who, pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": random.integers(0, 2, n)[who]}), ids


@pytest.mark.parametrize(
    ("column", "label"),
    [
        ("customer_id", int),
        ("CustomerID", "C{}".format),
        ("IDpol", lambda i: 1000 + 37 * i),
        ("custno", lambda i: 500_000 + 3 * i),
        ("customer", lambda i: 10 + i),
        ("customer_number", lambda i: i + 10**5 * (1 + 8 * (i % 2))),
        ("email", "person{}@example.org".format),
        ("patient", "P{}".format),
        ("holder", "H-{:05}".format),
    ],
)
def test_a_repeating_id_gives_the_groups(column, label):
    who, table, ids = visits(label)
    text = table.assign(**{column: ids}).to_csv(index=False)
    for options in {}, {"ignore": [column]}, {"features": ["a", "b"]}:
        training = fit(text, **options)
        assert (training.inferred["groups"], training.schema.columns) == (column, ["a", "b"])
        assert adjusted_rand_score(training.groups, who) == 1
    for options in {"groups": ""}, {"categorical": [column]}:
        assert fit(text, **options).groups is None


def test_of_several_ids_the_one_that_makes_rows_alike_gives_the_groups():
    who, table, ids = visits(int)
    random = np.random.default_rng(1)
    others = {"shop_id": random.integers(0, 30, 800), "type_id": who % 3}
    others |= {"order_id": 2 * who + random.integers(0, 2, 800), "row_id": np.arange(800)}
    text = table.assign(**others, customer_id=ids).to_csv(index=False)
    assert fit(text).inferred["groups"] == "customer_id"
    assert "groups" not in fit(table.assign(type_id=who % 3).to_csv(index=False)).inferred


def test_customers_do_not_leak_and_like_keeps_them(full_size_server, name):
    _, table, ids = visits(int)
    table = table.assign(customer_id=ids)
    card = full_size_server.api.fit(table, target="y", model=name)
    assert card.options["groups"] == card.inferred["groups"] == "customer_id"
    assert card.evidence["overall"]["roc_auc"] < 0.65
    assert (
        full_size_server.api.fit(table, like=1, groups="", model=name).evidence["overall"][
            "roc_auc"
        ]
        > 0.9
    )
    once = table.drop_duplicates("customer_id")
    assert full_size_server.api.fit(once, like=1, model=name).options["groups"] == "customer_id"
    assert (
        "groups" not in full_size_server.api.fit(once[["a", "b", "y"]], like=1, model=name).options
    )


def test_a_placeholder_is_no_id():
    who, table, ids = visits(int, n=300)
    text = table.assign(customer_id=np.where(who < 150, 0, ids)).to_csv(index=False)
    assert np.bincount(np.bincount(fit(text).groups)).tolist() == [0, 600, 0, 0, 150]


def test_copies_join_their_originals_group():
    X, y = independent(0, n=300)
    rows = np.arange(600) % 300
    groups = observed(X[rows], y[rows]).group_copies(np.arange(600) // 50)
    assert_array_equal(groups, rows // 50)


@pytest.mark.parametrize(("n_columns", "n_rare"), [(2, 50), (3, 20), (4, 10)])
def test_an_oversampled_class_is_copies(n_columns, n_rare):
    random = np.random.default_rng(0)
    X = random.lognormal(size=(1000 + n_rare, n_columns))
    rows = np.append(np.arange(1000), 1000 + np.arange(1000) % n_rare)
    assert_array_equal(observed(X[rows], 1.0 * (rows >= 1000)).group_copies(), rows)


def test_episodes_of_a_class_are_dependent_and_sorted_batches_are_not():
    rows = np.arange(1000)
    assert observed(series(0)[0], 1.0 * (rows % 300 > 250)).neighbours_depend(None)
    X, y = independent(0)
    for batch in rows // 400, X[:, 3]:
        order = np.lexsort((y, batch))
        assert not observed(X[order], y[order]).neighbours_depend(None)


@pytest.mark.parametrize("n_groups", [2, 30, 500])
def test_groups_that_recur_are_scored_from_the_past_of_others(n_groups):
    groups = renumbered(np.random.default_rng(0).integers(0, n_groups, 1000))
    folds = stretches(groups, 4)
    for fold in 1, 2, 3:
        known, scored = folds.known(fold), folds.is_scored & (folds.of_row == fold)
        assert np.flatnonzero(known).max() < np.flatnonzero(scored).min()
        assert not set(groups[known]) & set(groups[scored])
        assert min(known.sum() / fold, scored.sum()) > 100


def test_groups_in_time_order_are_judged_in_stretches():
    clusters = Sample.of(900, None, np.arange(900) // 2, ordered=True).clusters
    assert_array_equal(clusters, np.arange(900) // 30)
