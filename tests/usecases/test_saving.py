import numpy as np
import pandas as pd
import pytest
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
