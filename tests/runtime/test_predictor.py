import dataclasses
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import tailwise
from tailwise import InvalidInputError, TailClassifier, save
from tailwise.runtime import read_model
from tests.runtime.models import BOOSTING, FOREST, awkward_rows, exported, fit, to_bytes

ROWS = awkward_rows(3000)
LOSSES = ["exponential", "logistic", "hinge", "probit", "cauchy"]


def assert_agrees(model, X):
    predictor, _ = read_model(to_bytes(exported(model)))
    scores = predictor.score(X, explain=True, plain=True)
    positive = model.classes_.tolist().index(model.positive_)
    assert_allclose(scores.outputs[:, 0], model.predict_proba(X)[:, positive], rtol=0, atol=1e-6)
    plain = model.predict_plain_proba(X)[:, positive]
    assert_allclose(scores.plain_outputs[:, 0], plain, rtol=0, atol=1e-6)
    assert_array_equal(scores.extreme, model.region(X) == "extreme")
    assert_array_equal(scores.angle, model.angle(X))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize(
    "learner",
    [
        FOREST,
        FOREST | {"min_samples_leaf": 7, "class_weight": "balanced"},
        BOOSTING,
        "knn",
        {"name": "knn", "p": 1, "weights": "distance"},
        *[{"name": "margin", "loss": loss} for loss in LOSSES],
        {"name": "margin", "loss": "student_t", "df": 2.5},
        ExtraTreesClassifier(8),
        DecisionTreeClassifier(max_leaf_nodes=20),
        LogisticRegression(),
    ],
    ids=str,
)
def test_every_learner_agrees_with_its_estimator(learner, missing):
    assert_agrees(fit(learner, learner, missing=missing), ROWS)


@pytest.mark.parametrize(
    "options",
    [
        {"norm": "l2"},
        {"norm": "max"},
        {"tails": "both"},
        {"tails": "none"},
        {"k": 1},
        {"positive": 0},
    ],
    ids=str,
)
def test_every_option_agrees_with_its_estimator(options):
    assert_agrees(fit(FOREST, BOOSTING, **options), ROWS)
    assert_agrees(fit(None, None, method="auto", missing=True, **options), ROWS)


@pytest.mark.parametrize("region", ["extreme", "bulk"])
def test_a_margin_learner_given_to_auto_shows_among_the_losses(region):
    learners = {"extreme": None, "bulk": None, region: {"name": "margin", "loss": "cauchy"}}
    model = fit(**learners, method="auto", tails={0: "none"})
    assert_agrees(model, ROWS)
    assert exported(model).losses == {region: ("cauchy", 1)}


@pytest.mark.parametrize("learner", [FOREST, BOOSTING], ids=str)
def test_values_on_either_side_of_a_threshold(learner):
    model = fit(learner, learner)
    nodes = exported(model).bulk[0].scorer.nodes
    edges = nodes.view(np.float32)[nodes[:, 1] != 0, 0]
    near = np.r_[edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf)]
    assert_agrees(model, np.random.default_rng(0).choice(near, (5000, 4)).astype(float))


def test_a_tree_with_more_crowded_splits_than_a_sweep_can_hold():
    X = np.arange(600.0)[:, None]
    model = TailClassifier("angular", bulk=DecisionTreeClassifier(), extreme="knn")
    assert_agrees(model.fit(X, np.arange(600) % 2), np.r_[X, np.full((900, 1), 500.0)])


@pytest.mark.parametrize(
    ("method", "extreme", "bulk"),
    [("angular", "margin", FOREST), ("angular", "knn", BOOSTING), ("auto", None, None)],
    ids=str,
)
def test_a_row_scores_the_same_in_any_batch(method, extreme, bulk):
    predictor, X = exported(fit(extreme, bulk, method=method)), awkward_rows(20_000)
    whole = predictor.score(X, explain=True, plain=True)
    threaded = predictor.score(np.asfortranarray(X), explain=True, plain=True, threads=2)
    for part, same in zip(whole, threaded, strict=True):
        assert_array_equal(part, same)
    for n in (0, 1, 2, 15, 16, 17, 63, 64, 65, 513, 1024, 1025, 1300):
        for rows in (slice(n), slice(len(X) - n, None)):
            assert_array_equal(predictor.score(X[rows]).outputs, whole.outputs[rows])


def test_a_blend_is_the_weighted_mean_of_its_members():
    single = exported(fit(FOREST, BOOSTING))
    blend = single.extreme[0]._replace(weight=0.25), single.bulk[0]._replace(weight=0.75)
    blended, _ = read_model(to_bytes(dataclasses.replace(single, extreme=blend)))
    parts = single.score(ROWS, plain=True)
    expected = 0.25 * parts.outputs + 0.75 * parts.plain_outputs
    assert_allclose(blended.score(ROWS).outputs, expected)
    assert blended.nbytes == single.nbytes


def test_explanations():
    predictor = pickle.loads(
        pickle.dumps(exported(fit(FOREST, {"name": "margin", "loss": "cauchy"})))
    )
    scores = predictor.score(np.array([[1, 1, 1e9, 1], [np.nan, 20, -5, np.nan]]), explain=True)
    assert scores.driver.tolist() == [2, 1]
    assert scores.beyond_training.tolist() == [True, False]
    assert scores.n_missing.tolist() == [0, 2]
    assert predictor.losses == {"bulk": ("cauchy", 1)}


def test_refusals_name_their_cause():
    with pytest.raises(InvalidInputError, match="GaussianNB"):
        exported(fit(GaussianNB(), FOREST))
    with pytest.raises(InvalidInputError, match="fitted TailClassifier"):
        save(TailClassifier(), "unwritten")
    with pytest.raises(InvalidInputError, match="rows of 4 values"):
        exported(fit("knn", "knn")).score(ROWS[:, :3])


def test_serving_needs_no_scikit_learn_no_cache_folder_and_no_wide_vectors(tmp_path):
    # A file where each cache folder would go stops even root from writing there.
    package = shutil.copytree(
        Path(tailwise.__file__).parent,
        tmp_path / "tailwise",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    for folder in ("core", "runtime", "runtime/learners"):
        (package / folder / "__pycache__").touch()
    predictor = exported(fit("margin", FOREST))
    (tmp_path / "model").write_bytes(to_bytes(predictor))
    np.save(tmp_path / "rows.npy", ROWS)
    script = """
import pathlib, sys, numpy, tailwise.runtime as runtime
assert pathlib.Path(runtime.__file__).is_relative_to(pathlib.Path.cwd())
runtime.warm_up()
predictor, _ = runtime.read_model(pathlib.Path("model").read_bytes())
numpy.save("scores.npy", predictor.score(numpy.load("rows.npy")).outputs)
assert not {"sklearn", "pandas", "scipy.stats"} & sys.modules.keys()
"""
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "model"))
    environment = os.environ | nowhere | {"NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert_allclose(np.load(tmp_path / "scores.npy"), predictor.score(ROWS).outputs, atol=1e-9)
