"""The estimators lose nothing that a masked array or a frame of numbers knows."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import tailwise
from tailwise import InvalidInputError, MarginClassifier, RankTransformer, TailClassifier
from tests.serving import QUICK, sample

X, Y = sample()
MASK = np.random.default_rng(0).random(X.shape) < 0.05
MASKED, GAPS = np.ma.array(np.where(MASK, 9.97e36, X), mask=MASK), np.where(MASK, np.nan, X)

TAKE_GAPS = [TailClassifier(**QUICK), tailwise.AngularClassifier(), RankTransformer()]
every_estimator = pytest.mark.parametrize("model", [*TAKE_GAPS, MarginClassifier()], ids=type)


def answers(model, table):
    return (model.transform if hasattr(model, "transform") else model.predict_proba)(table)


@pytest.mark.parametrize("model", TAKE_GAPS, ids=type)
def test_a_masked_value_is_missing(model):
    expected = answers(clone(model).fit(GAPS, Y), GAPS)
    fitted = clone(model).fit(MASKED, Y)
    assert_array_equal(answers(fitted, MASKED), expected)
    assert_array_equal(answers(fitted, list(MASKED)), expected)


def test_where_nothing_may_be_missing_a_mask_is_refused():
    hidden = np.ma.array(Y, mask=MASK[:, 0])
    for call in (
        lambda: MarginClassifier().fit(MASKED, Y),
        lambda: tailwise.margin_path(MASKED, Y),
        lambda: MarginClassifier().fit(X, hidden),
        lambda: TailClassifier(**QUICK).fit(X, hidden),
        lambda: TailClassifier(**QUICK).fit(X, Y, hidden),
    ):
        with pytest.raises(InvalidInputError, match=r"NaN|masked"):
            call()


@every_estimator
@pytest.mark.parametrize("labels", [[0, 1, 2], [2, 0, 1], [2021, 2022, 2023]])
def test_integer_names_match_in_any_order(model, labels):
    frame = pd.DataFrame(X, columns=labels)
    fitted = clone(model).fit(frame, Y)
    expected = answers(fitted, X)
    assert_allclose(answers(fitted, frame[labels[::-1]]), expected)
    with pytest.warns(UserWarning, match="by position"):
        assert_allclose(answers(fitted, frame.set_axis([7, 8, 9], axis=1)), expected)


@pytest.mark.filterwarnings("ignore:.*matched by number")
@pytest.mark.parametrize("labels", [[0, 1, 2], [2, 0, 1], [2021, 2022, 2023]])
def test_and_so_they_do_in_a_model_file(labels, tmp_path):
    frame = pd.DataFrame(X, columns=labels)
    fitted = TailClassifier(**QUICK).fit(frame, Y)
    tailwise.save(fitted, tmp_path / "model")
    loaded = tailwise.load(tmp_path / "model")
    for table in X, frame, frame[labels[::-1]], frame[sorted(labels)]:
        assert_allclose(loaded.predict_proba(table), fitted.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("key", [1, 20, "x1"])
def test_tails_names_an_integer_column(key):
    model = tailwise.AngularClassifier(tails={key: "none"})
    assert model.fit(pd.DataFrame(X, columns=[10, 20, 30]), Y).tail_columns_.tolist() == [0, 2]


def test_a_declared_category_stays_out_of_the_radius():
    frame = pd.DataFrame({"a": X[:, 0], "peril": pd.Categorical(np.resize([10, 20, 900], 400))})
    for tails, columns in (None, [0]), ("both", [0]), ({"peril": "upper"}, [0, 1]):
        assert TailClassifier(**QUICK, tails=tails).fit(frame, Y).tail_columns_.tolist() == columns


@every_estimator
def test_errors_name_their_cause(model):
    frame = pd.DataFrame({"a": X[:, 0], "town": "Bern"})
    frames = [(frame, "'town'"), (pl.from_pandas(frame), "'town'")]
    takes_text = isinstance(model, TailClassifier | tailwise.AngularClassifier)
    for table, column in [(frame.values, "1"), *([] if takes_text else frames)]:
        with pytest.raises(InvalidInputError, match=f"Column {column} holds text, such as 'Bern'"):
            clone(model).fit(table, Y)
    with pytest.raises(InvalidInputError, match=r"collect\(\)"):
        clone(model).fit(pl.DataFrame(X).lazy(), Y)


def test_a_class_with_too_few_rows():
    fitted = TailClassifier(**QUICK).fit(X, np.arange(400) == 7)
    assert "positive class has only 1 row" in fitted.warnings_[0]
