"""Versions are compared on rows that neither was fitted on."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tailwise import TailClassifier, evaluate, load
from tailwise.core.copies import row_hashes
from tailwise.core.margins import UPPER, Margins
from tailwise.core.overlap import Digest, training_rows
from tests.serving import QUICK
from tests.tables.helpers import refused


def customers(n, seed=0):
    """Rounded columns, in which few values are new, and a category with an effect."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame({c: random.lognormal(3, 0.6, n).round() for c in ("age", "term", "debt")})
    table["shop"] = [f"shop {i}" for i in random.integers(0, 100, n)]
    odds = table.debt / 20 * table.shop.str.len().map({6: 5, 7: 1})
    return table.assign(y=random.random(n) < odds / (1 + odds), other=random.random(n) < 0.5)


def test_training_rows_are_left_out_of_a_comparison(server, name):
    table, api = customers(4000), server.api
    for rows in table[:2000], table[:3000]:
        api.fit(rows, target="y", ignore=["other"], model=name, **QUICK)
    fair = api.evaluate(table[3000:], model=name, against=1)
    mixed = api.evaluate(table[1500:].to_csv(index=False).encode(), model=name, against=1)
    assert not any("training table" in text for text in fair.warnings)
    assert mixed.n_rows == pytest.approx(1000, abs=3)
    assert mixed.against.better == fair.against.better
    assert mixed.overall["brier"] == pytest.approx(fair.overall["brier"], rel=0.01)
    assert mixed.warnings[0].startswith("Left out 1,50")

    unfair = api.evaluate(table[2000:3000], model=name, against=1)
    assert unfair.against.better is None
    assert "cannot tell which version is better" in unfair.verdict
    assert "1,000 are in the training table of version 2" in unfair.warnings[0]


def test_versions_of_different_targets_are_not_compared(server, name, tmp_path):
    table = customers(300)
    for target, other in ("y", "other"), ("other", "y"):
        server.api.fit(table, target=target, ignore=[other], model=name, **QUICK)
        server.api.models.download(name, path=tmp_path / target)
    with refused("different_targets", "predicts 'other' and the other 'y'"):
        server.api.evaluate(table, model=name, against=1)
    with refused("different_targets"):
        evaluate(load(tmp_path / "y"), table, table.y, against=load(tmp_path / "other"))


def test_estimators_are_compared_in_the_same_way():
    table = customers(3000)
    X, y = table[["age", "term", "debt"]] + np.random.default_rng(0).random((3000, 3)), table.y
    old, new = (TailClassifier(**QUICK).fit(X[:n], y[:n]) for n in (1000, 2000))
    mixed, fair = (evaluate(new, X[n:], y[n:], against=old) for n in (500, 2000))
    assert (mixed["n_rows"], mixed["against"]) == (1000, fair["against"])

    stored = replace(new._model.predictor, digest=None)  # as from a release that kept no digest
    found = training_rows(X[1500:].to_numpy(), stored.digest, stored.geometry.margins, 2000)
    assert_array_equal(found, np.arange(1500) < 500)


@pytest.mark.parametrize("most_bytes", [2**10, 2**13, 2**20])
def test_a_digest_holds_every_training_row_and_others_as_often_as_it_says(most_bytes):
    random = np.random.default_rng(0)
    X, new = random.pareto(1, (2, 5000, 3)).round(1)
    X[::50, 0] = new[::50, 0] = np.nan
    digest = Digest.of(X.T, most_bytes)
    assert digest.words.nbytes <= most_bytes
    assert digest.holds(X).all()
    assert digest.holds(X.astype(np.float32).astype(float)).all()
    assert digest.holds(new).mean() == pytest.approx(digest.chance, abs=0.03)


@pytest.mark.parametrize("decimals", [-1, 0, 1, 2])
def test_new_rows_that_coincide_with_training_rows_are_kept(decimals):
    for seed in range(10):
        X, new = (10 * np.random.default_rng(seed).pareto(2, (2, 1000, 2))).round(decimals)
        margins = Margins.fit(X, np.full(2, UPPER))
        for digest in Digest.of(X.T, 2**20), None:
            assert not training_rows(new, digest, margins, 1000).any()


def test_a_stored_digest_keeps_its_rows():
    """The hash of 0 is SplitMix64's first output, and the words are as a model file has them."""
    digest = Digest(np.array([2461306979, 497068102, 1554130978], np.uint32), 16, 0.0)
    rows = np.array([[0, 0.1], [1, np.nan], [2, -5], [0.1, 0]])
    assert digest.holds(rows).tolist() == [True, True, True, False]
    assert row_hashes([np.array([0.0, -0.0])]).tolist() == [0xE220A8397B1DCDAF] * 2


def test_copies_in_training_do_not_pass_for_chance():
    X = np.random.default_rng(0).pareto(2, (500, 3))
    model = TailClassifier(**QUICK).fit(np.r_[X, X], np.arange(1000) % 2, groups=np.arange(1000))
    assert "100 are in the training" in evaluate(model, X[:100], np.arange(100) % 2)["warnings"][0]


def test_a_stored_version_knows_its_own_rows_of_whole_numbers():
    X = np.random.default_rng(0).lognormal(3, 0.8, (4000, 4)).round()
    margins = Margins.fit(X[:3000], np.full(4, UPPER))
    assert training_rows(X[2000:3000], None, margins, 3000).all()
    assert not training_rows(X[3000:], None, margins, 3000).any()
