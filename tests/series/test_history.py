"""A forecast depends on its own series' finite past, and on nothing else."""

import json
import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tailwise import InvalidInputError, NoticeWarning, load, save
from tailwise.contract.table_options import ReadOptions
from tailwise.core.folds import stretches
from tailwise.core.windows import window_means
from tailwise.tables import read_object
from tests.series.tables import CASES, card, case, dated, fit, forecasts, river

assert_same = partial(assert_allclose, rtol=1e-13)


@pytest.mark.parametrize("name", CASES)
def test_no_forecast_changes_when_later_rows_do(name):
    (model, table), random = case(name), np.random.default_rng(0)
    whole = forecasts(model, table)
    for cut in table.time.sample(6, random_state=0):
        past, changed = (table.time <= cut).to_numpy(), table.copy()
        changed.loc[~past, "y"] = random.permutation(table.y[~past])
        changed = changed[past | (random.random(len(table)) < 0.7)]
        assert_same(forecasts(model, changed)[changed.time <= cut], whole[past])
        assert_same(forecasts(model, table[past]), whole[past])


@pytest.mark.parametrize("name", CASES)
def test_a_longer_history_gives_the_same_forecast(name):
    model, table = case(name)
    whole, history = forecasts(model, table), card(model)["history"]
    table = table[table.site == "s1"] if name == "sites" else table
    for end in np.random.default_rng(0).integers(history, len(table), 8):
        found = forecasts(model, table[end - history : end])
        assert_same(found[-1], whole[table.index[end - 1]])


@pytest.mark.parametrize("name", CASES)
def test_the_order_of_the_rows_does_not_matter(name):
    model, table = case(name)
    shuffled = table.sample(frac=1, random_state=0)
    assert_same(forecasts(model, shuffled), forecasts(model, table)[shuffled.index])


def test_nor_does_it_in_a_fit():
    table = river(400)
    first, second = fit(table), fit(table.sample(frac=1, random_state=0))
    assert_same(forecasts(first, table), forecasts(second, table))


@pytest.mark.parametrize("name", CASES)
def test_a_file_and_a_pickle_keep_the_forecasts(name, tmp_path):
    model, table = case(name)
    save(model, tmp_path / "model")
    for copy in (load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_allclose(forecasts(copy, table), forecasts(model, table), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("n_rows", [1, 2, 20])
def test_a_short_history_gets_an_answer_with_a_notice(name, n_rows):
    model, table = case(name)
    with pytest.warns(NoticeWarning) as caught:
        model.predict(rows := table.dropna()[-n_rows:])
    assert "short_history" in [each.message.notice["code"] for each in caught]
    found = forecasts(model, rows)
    assert np.isfinite(found).all()
    assert name == "flag" or (found[:, -1] > found[:, 0]).all()


def test_a_whole_history_gets_no_notice(recwarn):
    model, table = case("amount")[0], river()
    model.predict(table[400 : 400 + card(model)["history"]])
    assert [str(each.message) for each in recwarn] == []


def test_a_latest_row_with_no_value_gets_a_notice():
    table = river()[300:600]
    table.iloc[-1, -1] = np.nan
    with pytest.warns(NoticeWarning, match="latest row has no 'y'"):
        case("amount")[0].predict(table)


@pytest.mark.parametrize("aggregate", ["last", "max", "sum"])
@pytest.mark.parametrize("horizon", [1, 3])
def test_the_outcomes_are_those_of_pandas(horizon, aggregate):
    table = case("amount")[1][:300]
    model = fit(table, horizon=horizon, aggregate=aggregate)._model
    y = table.set_index("time").y.asfreq("D")
    expected = (y if aggregate == "last" else y.rolling(horizon).agg(aggregate)).shift(-horizon)
    rows = model.encode(read_object(table, ReadOptions()), ReadOptions()).series
    assert_allclose(rows.outcome, expected[table.time], rtol=1e-12)
    assert model.card["n_rows"] == expected[table.time].count()


def test_window_means_are_those_of_pandas():
    values = np.random.default_rng(0).normal(size=60)
    values[[5, 6, 30]] = np.nan
    positions, halves = np.delete(np.arange(60), [10, 11, 40]), np.array([2, 5, 9])
    weights = 0.5 ** (np.arange(100)[:, None] / halves)
    found = window_means(values[positions], positions, np.arange(57), weights)
    on_grid = pd.Series(values[positions], positions).reindex(range(60))
    assert_allclose(found[:3], [on_grid.ewm(halflife=h).mean()[positions] for h in halves])


def test_folds_leave_a_gap_of_the_horizon():
    times = np.repeat(np.arange(100.0), 2)
    folds = stretches(np.arange(200), 4)._replace(spans=np.column_stack([times, times + 10]))
    for fold in (1, 2, 3):
        assert times[folds.known(fold)].max() == times[folds.of_row == fold].min() - 10


def test_a_fit_trains_each_fold_on_outcomes_known_by_its_start(monkeypatch):
    from tailwise.fitting import _held_out

    fits, run = [], _held_out._run
    monkeypatch.setattr(_held_out, "_run", lambda *given: fits.append(given) or run(*given))
    fit(river(400), horizon=7)
    folds = [(rows.series, split) for rows, split in fits if len(rows.y) == 393 and not split.final]
    assert len(folds) >= 9
    assert all(s.end[split.train].max() <= s.time[split.test].min() for s, split in folds)


def test_reasons_are_by_the_users_columns_and_add_up():
    for name, columns in [("amount", ["time", "rain", "y"]), ("flag", ["time", "rain", "y"])]:
        model, table = case(name)[0], case(name)[1].dropna()[200:420]
        found = model.reasons(table)
        assert found.contribution_columns == [*found.reference_row] == columns
        assert_allclose(
            found.reference + found.contributions.sum(axis=1), forecasts(model, table)[:, 1]
        )
    wet = table.rain.to_numpy() > 10
    assert (case("amount")[0].reasons(table.assign(y=30.0)).contributions[wet, 1] > 0).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"limit": "rain"}, "does not take `limit`"),
        ({"exposure": "rain"}, "does not take `exposure`"),
        ({"monotone": {"rain": 1}}, "does not take `monotone`"),
        ({"ordered": False}, "does not take ordered=false"),
        ({"horizon": None, "series": "rain"}, "set `horizon` too"),
        ({"horizon": None, "aggregate": "max"}, "set `horizon` too"),
        ({"horizon": 0}, "horizon=0 is not valid"),
        ({"horizon": 95}, "send a longer series, or lower `horizon`"),
        ({"series": "time"}, "No series has rows at two times|Both `series`|no column of dates"),
        ({"series": "y"}, "Both `series` and `target`"),
    ],
)
def test_what_cannot_work_is_refused(options, words):
    with pytest.raises(InvalidInputError, match=words):
        fit(river(100), **options)


def test_an_estimator_refuses_a_target_that_is_shifted_already_or_a_score_by_rows():
    model, table = case("amount")
    with pytest.raises(InvalidInputError, match="the fit shifts it"):
        type(model)(horizon=1).fit(table, table.y.shift(-1))
    with pytest.raises(InvalidInputError, match=r"use tailwise\.evaluate"):
        model.score(table, table.y)


def test_an_estimator_takes_its_target_beside_x_or_as_an_arrays_column():
    table, kind = river(300), type(case("amount")[0])
    apart = kind(horizon=1).fit(table[["time", "rain"]], table.y)
    assert_same(forecasts(apart, table), forecasts(fit(table), table))
    X = table[["rain", "y"]].to_numpy()
    by_order = kind(horizon=1, ordered=True).fit(X, X[:, 1])
    undated = fit(table[["rain", "y"]], ordered=True)
    assert_same(forecasts(by_order, X), forecasts(undated, table))


@pytest.mark.parametrize(
    "values", [[0.0] * 90 + [1.0] * 10, [5.0] * 99 + [6.0], [1e200, -1e200] * 50]
)
def test_odd_series_get_finite_forecasts(values):
    table = dated(np.array(values), still=1.0, gone=np.nan)
    assert np.isfinite(forecasts(fit(table), table)).all()


def test_a_long_gap_leaves_a_short_history():
    table = river()
    with pytest.warns(NoticeWarning, match="the latest one has only 1;"):
        case("amount")[0].predict(pd.concat([table[300:600], table[-1:]]))


def test_a_negative_amount_is_a_code_or_else_refused():
    model, table = case("amount")[0], river()[300:600]
    last = table.index == 599
    for name, meant in (("y", np.nan), ("rain", 0)):
        coded = table.assign(**{name: table[name].mask(last, -999)})
        assert_same(forecasts(model, coded), forecasts(model, coded.replace(-999, meant)))
    with pytest.warns(NoticeWarning, match="below zero in 'rain'"):
        model.predict(coded)
    with pytest.raises(InvalidInputError, match="below zero from row 1 on"):
        model.predict(table.assign(y=-table.y))


@pytest.mark.parametrize("name", ["amount", "signed", "flag"])
def test_a_stored_model_keeps_its_forecasts(name):
    """A file has a series' settings and not its features. The fixtures are never remade."""
    folder = Path(__file__).with_name("stored")
    expected = json.loads((folder / "expected.json").read_text("utf-8"))[name]
    model, table = load(folder / f"{name}.tailwise"), pd.read_csv(folder / f"{name}.csv")
    assert_allclose(forecasts(model, table)[::25], expected["values"], rtol=1e-6, atol=1e-6)
    assert model.forecast_time(table)[::25].tolist() == expected["forecast_time"]
