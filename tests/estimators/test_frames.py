"""The estimators take a data frame as users have it."""

import pickle
from enum import Enum

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score

from tailwise import (
    InvalidInputError,
    TailClassifier,
    TailDetector,
    TailRegressor,
    evaluate,
    load,
    save,
)
from tests.estimators.frames import LIBRARIES, mixed_frame, with_notices
from tests.serving import QUICK

X, AMOUNT = mixed_frame(0, 400)
Y = AMOUNT > 500


@pytest.fixture
def reloaded(tmp_path):
    def through_a_file(model):
        save(model, tmp_path / "model")
        return load(tmp_path / "model")

    return through_a_file


def codes(notices):
    return [each["code"] for each in notices]


@pytest.mark.parametrize("as_array", [False, True])
def test_a_model_of_dummies_takes_its_own_frame(as_array, reloaded, tmp_path):
    """A model of an array has its booleans as numbers, as those that were stored before do."""
    dummies = pd.get_dummies(X[["size", "town"]])
    table = dummies.to_numpy(float) if as_array else dummies
    model = TailClassifier(**QUICK).fit(table, Y, columns=dummies.columns)
    dummies.to_csv(file := tmp_path / "rows.csv", index=False)
    for rows in (dummies, dummies.to_dict("records"), file):
        assert_allclose(reloaded(model).predict_proba(rows), model.predict_proba(table), atol=1e-6)
    with pytest.raises(InvalidInputError, match="'true' is not a number"):
        reloaded(model).predict(dummies.assign(size=True))


def test_a_duration_is_the_same_in_every_unit_and_in_the_file(reloaded):
    waits = X[["wait"]].dropna().astype("timedelta64[us]")
    is_long = waits.wait > pd.Timedelta(minutes=2)
    model = TailClassifier(**QUICK).fit(waits, is_long)
    for unit in ("s", "us", "ns"):
        for each in (model, reloaded(model)):
            assert np.mean(each.predict(waits.astype(f"timedelta64[{unit}]")) == is_long) > 0.9


@pytest.mark.parametrize("library", LIBRARIES)
def test_columns_are_matched_by_name(library):
    as_frame = LIBRARIES[library]
    model = TailClassifier(**QUICK).fit(as_frame(X), Y)
    assert (model.n_features_in_, [*model.feature_names_in_]) == (X.shape[1], [*X.columns])
    other = X[X.columns[::-1]].drop(columns="claim_id").assign(note="new")
    assert_array_equal(model.predict_proba(other), model.predict_proba(as_frame(X)))
    with pytest.raises(InvalidInputError, match="no column 'town'"):
        model.predict(as_frame(X.drop(columns="town")))


def test_the_options_that_notices_name_are_parameters():
    options = {"ignore": ["claim_id", "town"], "categorical": "rooms", "na": {"rain": []}}
    model = TailClassifier(**QUICK, **options).fit(X, Y, sample_weight="size", groups="peril")
    assert {"column_left_out", "missing_codes"}.isdisjoint(codes(model.notices_))
    reasons = model.reasons(X[:1])
    assert set(reasons.contribution_columns) == {"wait", "urgent", "insured", "rooms", "rain"}
    assert reasons.reference_row["rooms"] == "1"

    numbers = X[["size", "rain"]].to_numpy()
    assert "suspected_codes" in codes(TailClassifier(**QUICK).fit(numbers, Y).notices_)
    assert "suspected_codes" not in codes(TailClassifier(**QUICK, na=-999).fit(numbers, Y).notices_)


def test_arguments_for_each_row_act_as_columns_would():
    weights, groups = np.arange(400) % 3, np.arange(400) // 4
    model, frame = TailClassifier(**QUICK), X.assign(w=weights, g=groups)
    by_name = model.fit(frame, Y, "w", "g").predict_proba(X)
    assert_allclose(model.fit(X, Y.tolist(), weights, groups).predict_proba(X), by_name)
    assert model.n_rows_ == np.count_nonzero(weights)
    with pytest.raises(InvalidInputError, match="400 rows; give one target for each row"):
        model.fit(X, Y[1:])


def test_a_target_named_as_an_input_is_not_that_input(reloaded):
    flows = X[["size", "rain"]]
    model = TailRegressor(**QUICK).fit(flows, flows["size"].shift(-1))
    assert (model.n_rows_, reloaded(model).card["columns"]) == (399, ["size", "rain"])
    assert "leakage" not in codes(evaluate(model, flows, flows["size"].shift(-2))["notices"])


def test_an_estimator_of_arrays_predicts_quietly_and_its_file_does_not(reloaded):
    model = TailClassifier(**QUICK).fit(X[["size"]].to_numpy(), Y)
    assert with_notices(model.predict, [[1e9], [np.nan]])[1] == []
    _, notices = with_notices(reloaded(model).predict, [[1e9], [np.nan]])
    assert codes(notices) == ["missing_values", "past_training_range"]
    assert [each["columns"] for each in notices] == [["x0"], ["x0"]]


@pytest.mark.parametrize(
    ("model", "option"),
    [(TailClassifier(**QUICK, miss_cost=9), "cutoff"), (TailDetector(), "false_alarm_rate")],
)
def test_a_loaded_model_is_saved_as_it_was_changed(model, option, reloaded):
    loaded = reloaded(model.fit(X, Y))
    before = loaded.predict(X)
    setattr(loaded, option, 0.5)
    for again in (reloaded(loaded), pickle.loads(pickle.dumps(loaded))):
        assert getattr(again, option) == again.card[option] == again.card["options"][option] == 0.5
        assert again.predict(X).tolist() == loaded.predict(X).tolist() != before.tolist()
    with pytest.raises(InvalidInputError, match=f"{option}=2 is not valid"):
        setattr(loaded, option, 2)


def test_ordered_is_read_as_the_server_reads_it(reloaded):
    model = TailClassifier(**QUICK, ordered="no").fit(X, Y)
    assert reloaded(model).card["options"]["ordered"] is False
    for call in (
        lambda: TailClassifier(ordered="perhaps").fit(X, Y),
        lambda: evaluate(model, X, Y, ordered="perhaps"),
    ):
        with pytest.raises(InvalidInputError, match="ordered='perhaps'"):
            call()


def test_scikit_learn_can_cross_validate_a_mixed_frame():
    labels = Y.map({True: "large", False: "usual"}).astype("category")
    scores = cross_val_score(TailClassifier(**QUICK), X, labels, cv=2, scoring="roc_auc")
    assert scores.min() > 0.75


Size = Enum("Size", {"SMALL": "small", "LARGE": "large"}, type=str)


@pytest.mark.parametrize(
    "labels",
    [
        pd.Series([" <=50K", " >50K"]),
        pd.Series(["NA", "na", "EU"], dtype="category"),
        pd.Series([Size.SMALL, Size.LARGE], dtype=object),
        pd.Series(pd.to_datetime(["2021-01-01", "2020-01-01"])),
        pd.Series([pd.Interval(2, 10), pd.Interval(10, 20)]),
        pd.Series([3, 1, 2], dtype="Int8"),
        pd.Series([b"a", b"b"]),
    ],
    ids=["spaces", "twins", "enum", "dates", "intervals", "nullable", "bytes"],
)
def test_labels_come_back_as_they_were_given(labels):
    y = labels.take(np.where(Y, 1, np.where(X.urgent, len(labels) - 1, 0)))
    model = TailClassifier(**QUICK).fit(X, y)
    assert_array_equal(model.classes_, np.unique(y))
    assert np.mean(model.predict(X) == np.asarray(y)) > 0.85
    if "na" not in [*labels]:
        assert evaluate(model, X, y)["overall"]["has_skill"]


def test_rows_with_no_label_are_left_out():
    for y in (Y.astype("boolean"), Y.astype("Int8"), Y.astype("string")):
        model = TailClassifier(**QUICK).fit(X, y.mask(np.arange(400) < 7))
        assert (model.n_rows_, len(model.classes_)) == (393, 2)
        assert "unlabelled_rows" in codes(model.notices_)


def test_a_target_of_booleans_or_durations_is_a_number():
    seconds = AMOUNT.round()
    for y, same in ((Y, Y * 1.0), (pd.to_timedelta(seconds, "s").astype("m8[ms]"), seconds)):
        first, second = (TailRegressor(**QUICK).fit(X, each) for each in (y, same))
        assert_array_equal(first.predict(X), second.predict(X))
        assert evaluate(first, X, y) == evaluate(second, X, same)


def test_positions_and_names_are_those_of_the_frame():
    frame = X[["claim_id", "town", "size", "rain"]].rename(columns={"size": " size"})
    model = TailClassifier(**QUICK, tails={" size": "both", 3: "none"}).fit(frame, Y)
    assert model.feature_names_in_[model.tail_columns_].tolist() == [" size"]


def test_an_array_with_names_or_durations_agrees_with_its_file(reloaded):
    numbers, waits = X[["size", "rain"]], X[["wait"]].astype("m8[us]")
    for frame in (numbers, waits):
        model = TailClassifier(**QUICK).fit(frame.to_numpy(), Y, columns=frame.columns)
        expected = model.predict_proba(frame.to_numpy())
        for each in (model, reloaded(model)):
            assert_allclose(each.predict_proba(frame[frame.columns[::-1]]), expected, atol=1e-6)


def test_setting_every_parameter_as_it_is_keeps_the_chosen_cutoff():
    model = TailClassifier(**QUICK, miss_cost=9).fit(X, Y)
    assert model.cutoff_ == model.set_params(**model.get_params()).cutoff_ < 0.5


def test_codes_for_missing_leave_the_weights_alone():
    assert TailRegressor(**QUICK, na=[1]).fit(X, AMOUNT, np.ones(400)).n_rows_ == 400
