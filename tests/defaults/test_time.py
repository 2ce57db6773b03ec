"""Rows are put in time order, whatever the order of their file."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.signal import lfilter

from tailwise.contract.table_options import ColumnOptions
from tailwise.tables import prepare
from tailwise.tasks import Binary
from tests.serving import QUICK
from tests.tables.helpers import read, refused

N = 400
RANDOM = np.random.default_rng(0)
DAYS = pd.date_range("1968-06-01", periods=N)
NOISE = pd.DataFrame({"x": RANDOM.lognormal(size=N).round(6), "y": RANDOM.integers(0, 2, N)})
DATED = NOISE.assign(date=DAYS)


def prepared(table, ordered=None, **options):
    source = table if isinstance(table, bytes) else table.to_csv(index=False)
    options = ColumnOptions(target="y", **options)
    return prepare(read(source), options, None, Binary, ordered)[1]


def river(n):
    level = lfilter([0.2], [1, -0.97], np.random.default_rng(1).normal(size=n))
    flow = pd.Series(np.exp(level))
    means = {f"mean_{days}": flow.rolling(days).mean() for days in (30, 90, 365)}
    peak = flow.rolling(7).max().shift(-7)
    dates = pd.date_range("1990-01-01", periods=n)
    return pd.DataFrame({"date": dates, "flow": flow, **means, "peak": peak}).dropna()


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y", "%m/%d/%Y"),
        *("%d.%m.%y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%m/%d/%Y %I:%M %p"),
    ],
)
def test_dates_in_any_form_order_a_file_that_runs_either_way(form):
    table = NOISE.assign(when=DAYS.strftime(form))
    for rows in table, table[::-1]:
        training = prepared(rows)
        assert (training.inferred["time"], training.inferred["ordered"]) == ("when", True)
        assert_array_equal(training.X[:, 0], NOISE.x)


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", None])
def test_the_clock_orders_the_rows_of_a_day(form):
    moments = pd.date_range("2024-01-13", periods=N, freq="7min")
    table = NOISE.assign(at=moments.strftime(form) if form else moments).sample(frac=1)
    assert_array_equal(prepared(table.to_parquet(index=False), time="at").X[:, 0], NOISE.x)


@pytest.mark.parametrize("n_sites", [4, 20])
def test_the_files_own_order_makes_no_difference(n_sites):
    sites = [f"site {i % n_sites}" for i in range(N)]
    table = NOISE.assign(site=sites, date=DAYS[np.arange(N) // n_sites], weight=np.arange(N) + 1)
    files = [
        table,
        table[::-1],
        table.sort_values(["site", "date"]),
        table.sort_values(["y", "date"]),
    ]
    first, *others = [prepared(rows, weights="weight") for rows in files]
    others += [prepared(table.sample(frac=1, random_state=0), True, weights="weight")]
    assert (np.diff((first.weights - 1) // n_sites) >= 0).all()
    for other in others:
        assert other.inferred["time"] == "date"
        for part in ("X", "y", "weights"):
            assert_array_equal(getattr(other, part), getattr(first, part))


def test_short_histories_are_sorted_within_their_subject():
    starts = RANDOM.integers(0, 300, N // 2).repeat(2)
    table = NOISE.assign(who=np.arange(N) // 2, date=DAYS[starts + 50 * (np.arange(N) % 2)])
    assert prepared(table).inferred["time"] == "date"


def test_dates_that_order_nothing_are_left_alone():
    born = RANDOM.permutation(DAYS)
    assert prepared(NOISE.assign(born=born)).inferred.keys() == {"ordered", "tails"}
    assert not prepared(NOISE.assign(born=born, made=DAYS[0])).ordered
    assert prepared(NOISE.assign(born=born, date=DAYS)).inferred["time"] == "date"


def test_options_override_what_the_dates_show():
    backwards = DATED[::-1]
    for training in prepared(backwards, False), prepared(backwards, time=""):
        assert not training.ordered
        assert_array_equal(training.X[:, 0], backwards.x)
    by_number = prepared(backwards.assign(step=np.arange(N) / 2), time="step")
    assert by_number.schema.columns == ["x"]
    assert_array_equal(by_number.X[:, 0], backwards.x)
    with refused("invalid_option", "only one"):
        prepared(DATED, False, time="date")


def test_bad_times():
    table = NOISE.assign(date=DAYS.strftime("%Y-%m-%d"))
    table.loc[[5, 9], "date"] = "2023-02-30", None
    training = prepared(table)
    assert "no time in 2 rows" in str(training.notices)
    assert_array_equal(training.X[2:, 0], NOISE.x.drop([5, 9]))
    with refused("bad_cell", r"row 6 \(line 7\).*'2023-02-30' is neither a date nor a number"):
        prepared(table, time="date")
    with refused("missing_column", "`time` names"):
        prepared(table, time="day")
    early = DATED[DAYS.day <= 12].assign(date=lambda rows: rows.date.dt.strftime("%d/%m/%Y"))
    assert_array_equal(prepared(early[::-1]).X[:, 0], early.x)
    with refused("ambiguous_date", "the day or the month first"):
        prepared(early.sample(frac=1, random_state=0), time="date")


def test_a_few_long_series_are_tested_on_later_rows_and_short_ones_on_new_ids():
    long, short = (prepared(DATED.assign(site_id=np.arange(N) % n)) for n in (10, 100))
    assert (long.inferred.get("groups"), short.inferred.get("groups")) == (None, "site_id")


def test_a_date_that_follows_from_the_outcome_is_no_time():
    paid = DAYS[np.where(NOISE.y, RANDOM.integers(0, 220, N), RANDOM.integers(180, N, N))]
    assert not prepared(NOISE.assign(last_payment=paid)).ordered


def test_dates_with_gaps_still_show_the_order():
    table = DATED.assign(date=DATED.date.mask(np.arange(N) % 4 == 0))
    training = prepared(table[::-1], True)
    assert_array_equal(training.X[N // 4 :, 0], table.dropna().x)


def test_customers_do_not_hide_a_drift(full_size_server, name):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"date": pd.date_range("2010", periods=2000), "x": random.pareto(3, 2000) + 1}
    )
    table["customer_id"] = random.integers(0, 200, 2000)
    table["y"] = table.x * np.exp(np.linspace(0, 1.5, 2000)) * random.lognormal(0, 0.3, 2000)
    card = full_size_server.api.fit(table, target="y", task="regression", model=name)
    assert (card.options["time"], card.options["groups"]) == ("date", "customer_id")
    assert "0.99 quantile does not hold" in card.evidence["verdict"]


def test_a_rivers_card_holds_in_later_years(full_size_server, name):
    table = river(7000)
    past, later = table[:2500], table[2500:]

    def fit(rows, **options):
        return full_size_server.api.fit(
            rows, target="peak", task="regression", model=name, **options
        )

    def exceeded():
        found = full_size_server.api.predict(later, model=name, quantiles=[0.99])
        return np.mean(later.peak > np.ravel(found.quantile_values))

    card = fit(past[::-1])
    assert (card.options["time"], card.options["ordered"]) == ("date", True)
    assert exceeded() < 0.03
    forwards, backwards = (
        full_size_server.api.evaluate(r, model=name) for r in (later, later[::-1])
    )
    assert forwards.overall == backwards.overall
    for rows in past.drop(columns="date"), past.sample(frac=1, random_state=0):
        assert fit(rows).evidence == card.evidence
    fit(past, ordered=False)
    assert exceeded() > 0.05


def test_like_carries_the_time_over_until_an_option_overrides_it(server, name):
    def fit(rows, **options):
        return server.api.fit(rows, model=name, **options)

    first, shuffled = fit(DATED, target="y", **QUICK), DATED.sample(frac=1, random_state=0)
    again = fit(shuffled, like=1)
    assert (again.options, again.fingerprint) == (first.options, first.fingerprint)
    for undated in NOISE, NOISE.assign(date="unknown"):
        assert fit(undated, like=1).inferred == {"ordered": True, "positive": 1}
    unclear = NOISE[:4].assign(date=["01/02/2022", "02/01/2022", "01/03/2022", "01/01/2022"])
    assert server.api.evaluate(unclear, model=name, version=1).n_rows == 4
    unordered = fit(DATED, like=1, ordered=False)
    for card in unordered, fit(DATED, like=unordered.version):
        assert (card.options["ordered"], "time" in card.options) == (False, False)
    stated = fit(DATED, like=unordered.version, time="date")
    assert stated.fingerprint == first.fingerprint
    assert not fit(DATED, like=stated.version, ordered=False).options["ordered"]
    assert fit(DATED, like=fit(NOISE, target="y", **QUICK).version).options["time"] == "date"


def test_an_inspection_foresees_the_time(server):
    assert "Took 'date' for the time" in " ".join(server.api.inspect(DATED, target="y").warnings)
