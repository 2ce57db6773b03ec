"""The value that a base model takes as missing, which XGBoost's file does not record."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose
from scipy.sparse import csr_matrix

from tailwise import InvalidInputError, TailClassifier, load, save
from tailwise.base_models import open_base_model, settle_missing
from tailwise.cli import main
from tests.base_models.models import extreme, file_of, light

pytestmark = pytest.mark.usefixtures("few_trees")

TREE_METHODS = ["hist", "approx", "exact"]


def draw(n, seed=0):
    """An amount that is often zero, a count, and three indicators of one category."""
    rng = np.random.default_rng(seed)
    amount, count = rng.pareto(1.5, n) * (rng.random(n) < 0.7), rng.poisson(1, n)
    X = np.column_stack([amount, count, np.eye(3)[rng.integers(0, 3, n)]])
    score = np.log1p(X) @ [1.5, 0.7, 2, 0, -2] - 1
    return X, (score + rng.logistic(size=n) > 0).astype(int)


def with_gaps(X, value=np.nan):
    return np.where(np.random.default_rng(0).random(X.shape) < 0.1, value, X)


OLD, (X, Y), (ROWS, _) = draw(1500), draw(400, seed=1), draw(300, seed=2)
SPARSE = extreme(csr_matrix(OLD[0]), OLD[1])
EXPECTED = SPARSE.predict_proba(csr_matrix(ROWS))[:, 1]


def settled(base, stated=None, X=X, y=Y):
    found, value = settle_missing(open_base_model(base), stated, X, y)
    return found.scorer(ROWS)[:, 0], value


@pytest.mark.parametrize("tree_method", TREE_METHODS)
@pytest.mark.parametrize("y", [Y, 1 - Y], ids=["labels", "reversed"])
def test_a_model_of_a_sparse_matrix_is_asked_about(tree_method, y):
    base = extreme(csr_matrix(OLD[0]), OLD[1], tree_method=tree_method)
    with pytest.raises(InvalidInputError, match=r"sparse matrix.* base_missing=0\.") as caught:
        settled(base, y=y)
    assert caught.value.code == "ambiguous_missing"
    for stated, rows in ((0, csr_matrix(ROWS)), ("nan", ROWS)):
        assert_allclose(settled(base, stated)[0], base.predict_proba(rows)[:, 1], atol=1e-6)


def test_the_trees_alone_or_the_labels_alone_are_enough():
    with pytest.raises(InvalidInputError, match="seems to take 0 as missing"):
        settled(SPARSE, X=X[:25], y=Y[:25])
    with pytest.raises(InvalidInputError, match="seems to take 0 as missing"):
        settled(SPARSE, X=with_gaps(X))


@pytest.mark.parametrize("marker", [0, -1, -999])
def test_an_estimator_states_its_value_and_its_file_does_not(marker):
    base, rows = extreme(with_gaps(OLD[0], marker), OLD[1], missing=marker), with_gaps(X, marker)
    assert settled(base, X=rows)[1] == marker
    with pytest.raises(InvalidInputError, match=f"set base_missing={marker}"):
        settled(file_of(base), X=rows)


@pytest.mark.parametrize("tree_method", TREE_METHODS)
@pytest.mark.parametrize("gaps", ["none", "training", "both", "codes"])
def test_a_dense_model_is_not_asked_about(tree_method, gaps):
    filler = -999 if gaps == "codes" else np.nan
    old = OLD[0] if gaps == "none" else with_gaps(OLD[0], filler)
    base = extreme(old, OLD[1], tree_method=tree_method)
    found, value = settled(base, X=with_gaps(X, filler) if gaps in ("both", "codes") else X)
    assert value is None
    assert_allclose(found, base.predict_proba(ROWS)[:, 1], atol=1e-6)


@pytest.mark.parametrize("zero_as_missing", [False, True])
def test_lightgbm_records_what_a_sparse_zero_means(zero_as_missing):
    base = light(csr_matrix(OLD[0]), OLD[1], zero_as_missing=zero_as_missing)
    for stated in (None, 0 if zero_as_missing else "nan"):
        found, _ = settled(file_of(base), stated)
        assert_allclose(found, base.booster_.predict(csr_matrix(ROWS)), atol=1e-6)
    with pytest.raises(InvalidInputError, match="base_missing is for XGBoost"):
        settled(base, "nan" if zero_as_missing else 0)


def test_an_estimator_and_its_model_file(tmp_path):
    model = TailClassifier(base_model=SPARSE)
    with pytest.raises(InvalidInputError, match="set base_missing=0"):
        model.fit(X, Y)
    save(model.set_params(base_missing=0).fit(X, Y), tmp_path / "model")
    for each in (model, loaded := load(tmp_path / "model")):
        assert_allclose(each.predict_plain_proba(ROWS)[:, 1], EXPECTED, atol=1e-6)
    assert (loaded.card["options"]["base_missing"], loaded.card["n_rows"]) == (0, len(X))
    model.set_params(base_missing=np.nan).fit(X, Y)
    assert_allclose(model.predict_plain_proba(ROWS), SPARSE.predict_proba(ROWS), atol=1e-6)
    with pytest.raises(InvalidInputError, match="base_missing describes a base model"):
        TailClassifier(base_missing=0).fit(X, Y)


def test_a_server_asks_and_like_carries_the_answer(server, name, tmp_path):
    def assert_serves(expected):
        found = server.api.predict(ROWS, model=name)
        bulk = np.array(found.region) == "bulk"
        assert_allclose(np.array(found.probability)[bulk], expected[bulk], atol=1e-6)

    with pytest.raises(InvalidInputError, match="set base_missing=0"):
        server.api.fit(X, Y, model=name, base_model=SPARSE)
    table = pd.DataFrame(X, columns=[*"abcde"]).assign(label=Y)
    table.to_csv(tmp_path / "new.csv", index=False)
    SPARSE.save_model(tmp_path / "model.json")
    fit = ["fit", str(tmp_path / "new.csv"), "--target", "label", "--url", server.url]
    flags = ["--model", name, "--base-model", str(tmp_path / "model.json"), "--base-missing", "0"]
    assert CliRunner().invoke(main, [*fit, *flags]).exit_code == 0
    assert server.api.fit(table, model=name, like=1).options["base_missing"] == 0
    assert_serves(EXPECTED)

    card = server.api.fit(table, model=name, like=1, base_missing=np.nan)
    assert card.options["base_missing"] == "nan"
    assert_serves(SPARSE.predict_proba(ROWS)[:, 1])
    card = server.api.fit(table, model=name, like=1, base_model=extreme(*OLD))
    assert "base_missing" not in card.options
