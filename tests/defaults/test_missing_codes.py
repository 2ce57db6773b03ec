"""A conventional code that stands far apart is missing, in every column and in the target."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tailwise import TailRegressor, load
from tests.serving import QUICK
from tests.tables.helpers import encode, fit

RANDOM = np.random.default_rng(0)
N = 600
ROW = np.arange(N)
Y = (RANDOM.random(N) < 0.3).astype(int)
HEAVY = (1 + RANDOM.pareto(2, N)).round(3)
LEVEL = RANDOM.normal(1000, 150, N).round()
RAIN = (RANDOM.gamma(0.7, 4, N) * HEAVY * (RANDOM.random(N) < 0.6)).round(1)
WEATHER = pd.DataFrame({"wind": HEAVY, "pressure": LEVEL, "rain": RAIN})
CODED = WEATHER.assign(wind=np.where(ROW < 9, 999.9, HEAVY), rain=np.where(ROW < 7, -999, RAIN))


def table(**columns):
    return pd.DataFrame({"z": HEAVY, "y": Y} | columns).to_csv(index=False)


@pytest.mark.parametrize("n_coded", [2, 30, 550])
@pytest.mark.parametrize(
    ("x", "codes"),
    [
        (HEAVY, [-999]),
        (HEAVY, [-9]),
        (HEAVY, [9999]),
        (HEAVY, [9.96921e36]),
        (LEVEL, [9998, 9999]),
        (LEVEL - 1000, [-9999, -8888]),
        (LEVEL / 100, [-99.9, 999.9]),
        (LEVEL, [-32768]),
        (RANDOM.integers(1, 6, N), [99]),
        (10 * RANDOM.integers(0, 37, N), [999]),
        (RANDOM.integers(0, 2, N), [-99]),
    ],
)
def test_a_code_is_read_as_an_empty_cell_is(x, codes, n_coded):
    coded = fit(table(x=np.where(n_coded > ROW, np.resize(codes, N), x)))
    assert_array_equal(coded.X, fit(table(x=np.where(n_coded > ROW, np.nan, x))).X)
    assert coded.inferred["na"] == {"x": codes}
    assert coded.schema.inputs[-1].na == codes


@pytest.mark.parametrize(
    "x",
    [
        np.r_[9999, np.minimum(300 * HEAVY[1:], 7000)],
        np.r_[9999, 1000 * HEAVY[1:]],
        np.minimum(4000 * HEAVY, 9999),
        np.where(ROW < 30, 5_000_000, 1000 * HEAVY),
        np.where(ROW < 30, -100, HEAVY),
        np.r_[-99, (LEVEL[1:] - 1000) / 5],
        RANDOM.choice([4.99, 9.99, 99.99], N),
        RANDOM.choice([-1, 0, 1], N),
        RANDOM.integers(1, 100, N),
    ],
)
def test_amounts_of_that_size_limits_and_prices_stay(x):
    assert not np.isnan(fit(table(x=x)).X).any()


@pytest.mark.parametrize(("code", "stray"), [(-999, -1500), (9999, 25_000)])
def test_a_stray_value_past_a_code_does_not_hide_it(code, stray):
    found = fit(table(x=np.r_[stray, [code] * 30, HEAVY[31:]]))
    assert (found.X[0, 1], np.isnan(found.X).sum()) == (stray, 30)


def test_total_losses_in_percent_are_no_code():
    returns = np.where(ROW < 30, -100, HEAVY)
    assert not np.isnan(fit(table(gross=returns, net=returns)).X).any()


def test_a_code_in_single_precision_is_known_by_its_decimal():
    frame = pd.DataFrame({"x": np.where(ROW < 5, -99.9, HEAVY).astype("float32"), "y": Y})
    found = fit(frame.to_parquet())
    assert np.isnan(found.X).sum() == 5
    assert np.isnan(encode(found.schema, [{"x": -99.9}])[0]).all()


def test_an_evaluation_keeps_a_value_that_was_real_in_training(server, name):
    server.api.fit(table(y=20 * HEAVY).encode(), target="y", task="regression", model=name)
    assert (
        server.api.evaluate(table(y=np.where(ROW < 3, 99, 20 + Y)).encode(), model=name).n_rows == N
    )


def test_a_loggers_own_code_is_known_by_recurring():
    columns = {"a": np.where(ROW < 40, -200, LEVEL), "b": np.where(ROW > 570, -200, LEVEL / 99 - 9)}
    found = fit(table(**columns, c=np.r_[-200, HEAVY[1:]]))
    assert np.isnan(found.X).sum(axis=0).tolist() == [0, 40, 29, 1]


@pytest.mark.parametrize("options", [{}, {"positive": 1}, {"na": {"x": [-200]}}], ids=str)
def test_an_unknown_outcome_is_no_class(options):
    found = fit(table(x=np.where(ROW > 570, -200, LEVEL), y=np.where(ROW < 40, -200, Y)), **options)
    assert (found.n_unlabelled, found.y.tolist()) == (40, Y[40:].astype(bool).tolist())
    assert np.isnan(found.X).sum() == 29


def test_a_code_among_listed_labels_is_no_class_unless_it_is_positive():
    text, labels = table().replace("z,y", "z,w"), np.where(ROW < 40, -999, Y).tolist()
    assert fit(text, labels).n_unlabelled == 40
    assert fit(text, labels, positive=-999).y.sum() == 40


@pytest.mark.parametrize(
    ("na", "n_missing"),
    [
        ([], [0, 0]),
        ({"a": []}, [0, 5]),
        ({"a": [-1]}, [0, 5]),
        ({"a": "unknown"}, [5, 5]),
        ([-1], [5, 5]),
    ],
)
def test_na_turns_it_off(na, n_missing):
    coded = np.where(ROW < 5, -999, LEVEL)
    assert np.isnan(fit(table(a=coded, b=coded), na=na).X).sum(axis=0)[1:].tolist() == n_missing


@pytest.fixture(scope="module")
def weather(server):
    return server.api.fit(CODED, target="rain", task="regression", model="weather")


def test_the_card_says_so_and_no_rain_is_negative(server, weather):
    assert weather.inferred["na"] == weather.options["na"] == {"wind": [999.9], "rain": [-999]}
    assert (weather.n_rows, weather.n_unlabelled) == (N - 7, 7)
    note = next(text for text in weather.warnings if text.startswith("Read 999.9, -999 as missing"))
    assert note in server.api.inspect(CODED, target="rain", task="regression").warnings
    assert np.min(server.api.predict(CODED, model="weather", quantiles=[0.01]).quantile_values) == 0


def test_the_model_stores_its_codes(server, weather, tmp_path):
    rows = [[999.9, 900], [None, 900]]
    coded, empty = server.api.predict(rows, model="weather").prediction
    server.api.models.download("weather", path=tmp_path / "model")
    assert coded == empty == pytest.approx(load(tmp_path / "model").predict(rows[:1])[0])


def test_an_evaluation_leaves_out_a_code_that_the_fit_did_not_see(server, weather):
    rows = CODED.assign(rain=np.where(ROW > 596, 9999.9, CODED.rain))
    assert server.api.evaluate(rows, model="weather").n_rows == N - 10
    assert server.api.evaluate(rows, model="weather", na={"rain": []}).n_rows == N - 7


def test_like_keeps_the_codes_and_finds_new_ones(server, name):
    frame = pd.DataFrame({"a": np.where(ROW < 5, -999, LEVEL), "b": HEAVY, "y": Y})
    server.api.fit(frame, target="y", model=name, na=["unknown"], **QUICK)
    later = frame.assign(a=LEVEL, b=np.where(ROW < 5, -99, HEAVY))
    card = server.api.fit(later, model=name, like="live")
    assert (card.options["na"], card.inferred["na"]) == (["unknown"], {"a": [-999], "b": [-99]})
    assert "na" not in server.api.fit(later, model=name, like="live", na=[]).inferred


def test_an_estimator_warns_since_an_array_has_nan_for_missing(few_trees):
    model = TailRegressor().fit(
        CODED[names := ["wind", "pressure"]].values, CODED.rain, columns=names
    )
    assert any("codes for missing: wind (999.9), y (-999)" in text for text in model.warnings_)
