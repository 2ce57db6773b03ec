import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB

from tailwise import InvalidInputError, TailClassifier, load, save, tail_risk
from tests.serving import COLUMNS, QUICK, sample

X, Y = sample()
NEW, NEW_Y = sample(seed=1)


@pytest.mark.parametrize("labels", [Y, Y.astype(bool), Y + 0.0, np.where(Y, "no", "yes")])
def test_a_loaded_model_answers_as_its_estimator(labels, tmp_path):
    estimator = TailClassifier(**QUICK, cutoff=0.3, positive=labels[0]).fit(X, labels)
    save(estimator, tmp_path / "model")
    loaded = load(tmp_path / "model")

    np.testing.assert_array_equal(loaded.classes_, estimator.classes_, strict=True)
    for method in ("predict", "region", "radius"):
        np.testing.assert_array_equal(getattr(loaded, method)(NEW), getattr(estimator, method)(NEW))
    for method in ("predict_proba", "predict_plain_proba"):
        ours, theirs = getattr(loaded, method)(NEW), getattr(estimator, method)(NEW)
        np.testing.assert_allclose(ours, theirs, atol=1e-6)


def test_a_loaded_model_matches_columns_by_name_and_can_be_scored(tmp_path):
    estimator = TailClassifier(**QUICK).fit(pd.DataFrame(X, columns=COLUMNS), Y)
    save(estimator, tmp_path / "model")
    loaded, frame = load(tmp_path / "model"), pd.DataFrame(NEW, columns=COLUMNS)
    ours = tail_risk(loaded, frame[["c", "a", "b"]], NEW_Y)
    assert ours.brier == pytest.approx(tail_risk(estimator, frame, NEW_Y).brier)
    save(loaded, tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "model").read_bytes()


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: TailClassifier(**QUICK | {"bulk": GaussianNB()}).fit(X, Y), "GaussianNB"),
        (TailClassifier, "fitted"),
        (lambda: TailClassifier(**QUICK).fit(X, np.datetime64("2020-01-01") + Y), "labels"),
        (lambda: GaussianNB().fit(X, Y), "TailClassifier"),
    ],
)
def test_what_cannot_be_saved_is_named_and_overwrites_nothing(make, named, tmp_path):
    (tmp_path / "model").write_text("old")
    with pytest.raises(InvalidInputError, match=named):
        save(make(), tmp_path / "model")
    assert (tmp_path / "model").read_text() == "old"


@pytest.mark.parametrize("edit", [{"classes": [7, 1]}, {"threshold": 1.0}, {"columns": ["a"]}])
def test_a_card_that_misdescribes_its_model_is_refused(edit, tmp_path):
    save(TailClassifier(**QUICK).fit(X, Y), path := tmp_path / "model")
    (model := load(path)).card.update(edit)
    save(model, path)
    with pytest.raises(InvalidInputError, match="card does not describe"):
        load(path)


def test_the_names_given_to_fit_are_saved(tmp_path):
    estimator = TailClassifier(**QUICK, tails={"b": "both"}).fit(X, Y, columns=COLUMNS)
    save(estimator, tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert (loaded.card["columns"], loaded.card["options"]["tails"]["b"]) == (COLUMNS, "both")
    for rows in (NEW, pd.DataFrame(NEW, columns=COLUMNS)[["c", "a", "b"]]):
        np.testing.assert_allclose(
            loaded.predict_proba(rows), estimator.predict_proba(NEW), atol=1e-6
        )


def test_of_later_changes_only_the_cutoff_is_saved(tmp_path):
    estimator = TailClassifier(**QUICK | {"bulk": RandomForestClassifier(5)}, k=30).fit(X, Y)
    save(estimator, tmp_path / "before")
    changes = {"method": "auto", "k": 9, "norm": "max", "seed": 3, "tails": "none", "positive": 0}
    save(estimator.set_params(**changes, bulk__n_estimators=9), tmp_path / "after")
    assert (tmp_path / "after").read_bytes() == (tmp_path / "before").read_bytes()
    save(estimator.set_params(cutoff=0.9), tmp_path / "after")
    np.testing.assert_array_equal(load(tmp_path / "after").predict(NEW), estimator.predict(NEW))


def test_a_loaded_model_raises_the_readers_warnings(tmp_path):
    save(TailClassifier(**QUICK).fit(X, Y), tmp_path / "model")
    with pytest.warns(UserWarning, match="matched by position") as caught:
        load(tmp_path / "model").predict(pd.DataFrame(NEW, columns=COLUMNS))
    assert caught[0].filename == __file__


def test_a_file_of_a_later_task_asks_for_an_upgrade(tmp_path):
    save(TailClassifier(**QUICK).fit(X, Y), path := tmp_path / "model")
    (model := load(path)).card.update(task="clustering")
    save(model, path)
    with pytest.raises(InvalidInputError, match="upgrade"):
        load(path)


@pytest.mark.parametrize(
    ("given", "saved"),
    [(np.array(COLUMNS), COLUMNS), ([7, 8, 9], [*"789"]), ([*"aab"], ["x0", "x1", "x2"])],
    ids=["array", "numbers", "repeated"],
)
def test_any_names_that_fit_takes_can_be_saved(given, saved, tmp_path):
    estimator = TailClassifier(**QUICK, tails={given[2]: "both"}).fit(X, Y, columns=given)
    save(estimator, tmp_path / "model")
    card = load(tmp_path / "model").card
    assert (card["columns"], card["options"]["tails"][saved[2]]) == (saved, "both")
