"""The backtest's figures, against independent ones."""

import numpy as np
import pytest
from matplotlib import pyplot
from scipy.stats import chi2_contingency, power_divergence

from tailwise import InvalidInputError, TailRegressor, evaluate, plots
from tailwise.contract.backtest import Backtest
from tailwise.tasks.regression._backtest import christoffersen, kupiec
from tests.series.tables import CASES, autoregressive, case, dated, fit, forecasts, river, times

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("seed", range(5))
def test_the_tests_are_likelihood_ratios(seed):
    events = autoregressive(500, 0.1 * seed, seed) > 1.5
    counts, rows = [np.sum(~events), np.sum(events)], np.arange(500)
    expected = power_divergence(counts, [475, 25], lambda_="log-likelihood").pvalue
    assert kupiec(events, np.full(500, 0.05), rows) == pytest.approx(expected)
    pairs = np.histogram2d(events[:-1], events[1:], 2)[0]
    expected = chi2_contingency(pairs, correction=False, lambda_="log-likelihood").pvalue
    assert christoffersen(events, np.ones(499, bool)) == pytest.approx(expected)


def test_copies_of_a_series_are_no_more_evidence_than_the_series():
    events, rows = autoregressive(500, 0) > 1.5, np.arange(500)
    copied = kupiec(np.tile(events, 8), np.full(4000, 0.05), np.tile(rows, 8))
    assert copied == pytest.approx(kupiec(events, np.full(500, 0.05), rows))


def test_exceptions_and_shortfalls_are_those_of_the_forecasts():
    model, table = case("amount")[0], river(1500, seed=3)
    found = evaluate(model, table, table.y, quantiles=[0.5, 0.95])["backtest"]
    low, high = forecasts(model, table, [0.05, 0.95])[:-1].T
    y, shortfalls = table.y[1:].to_numpy(), model.predict_shortfall(table, [0.05, 0.95])[:-1].T
    assert [(e["quantile"], e["side"]) for e in found["exceptions"]] == [
        (0.05, "below"),
        (0.95, "above"),
    ]
    for each, beyond, predicted in zip(
        found["exceptions"], (y < low, y > high), shortfalls, strict=True
    ):
        assert each["observed"] == beyond.sum()
        assert each["expected"] == pytest.approx(0.05 * 1499, abs=0.02)
        assert each["shortfall"] == pytest.approx(y[beyond].mean())
        assert each["predicted_shortfall"] == pytest.approx(predicted[beyond].mean())
    assert found["recent"]["outcome"] == y[-200:].tolist()
    assert found["recent"]["forecast_time"] == times(model, table)[-201:-1]


def test_a_random_walk_has_no_skill_over_its_last_value_and_noise_none_over_its_quantiles():
    for phi, key, other in [
        (1, "skill_over_last_value", "skill"),
        (0, "skill", "skill_over_last_value"),
    ]:
        table = dated(autoregressive(4000, phi))
        found = evaluate(fit(table[:2000]), table[2000:], table.y[2000:])["backtest"]
        assert -0.08 < found[key] < 0.01
        # The last value of noise has errors that are √2 times as large.
        assert found[other] > 0.8 if phi else found[other] == pytest.approx(1 - 0.5**0.5, abs=0.06)


def test_overlapping_forecasts_do_not_count_as_runs():
    table = dated(autoregressive(9000, 0))
    model = fit(table[:3000], horizon=10, aggregate="sum")
    found = evaluate(model, table[3000:], table.y[3000:])["backtest"]["exceptions"]
    assert min(each["christoffersen_p_value"] or 1 for each in found) > 0.01


def test_a_value_at_its_floor_is_no_exception():
    model, table = case("counts")
    lowest = evaluate(model, table, table.y)["backtest"]["exceptions"][0]
    assert lowest["expected"] < 0.003 * len(table)
    assert lowest["observed"] <= 3


@pytest.mark.parametrize("name", CASES)
def test_a_card_and_an_evaluation_have_a_backtest_that_plots(name):
    model, table = case(name)
    evaluation = evaluate(model, table, table.y)
    assert "training_rows" in [each["code"] for each in evaluation["notices"]]
    for source, fields in ((model, model.evidence_), (evaluation, evaluation)):
        found = Backtest.model_validate(fields["backtest"])
        assert found.n == fields["overall"]["n"]
        assert "last_value" in [each["topic"] for each in fields["findings"]]
        marks, recent = plots.backtest(source).axes[0].lines[-1], found.recent
        limits = 0 if name == "flag" else np.array(recent.quantile_values)[:, -1]
        assert len(marks.get_xdata()) == np.sum(np.array(recent.outcome) > limits)
    pyplot.close("all")


def test_versions_are_compared_only_on_the_same_outcome():
    model, table = case("amount")[0], river(seed=3)
    blind = fit(river(600), ignore=["rain"])
    assert evaluate(model, table, table.y, against=blind)["against"]["better"] == 1
    for other in (case("peak")[0], TailRegressor().fit(table[["rain"]], table.y)):
        with pytest.raises(InvalidInputError, match="differ in `horizon` or `aggregate`"):
            evaluate(model, table, table.y, against=other)
    with pytest.raises(InvalidInputError, match="there is no backtest"):
        plots.backtest(other)


@pytest.mark.parametrize("name", ["amount", "flag", "sites"])
def test_training_rows_are_known_wherever_the_table_starts(name):
    model, table = case(name)
    options = {
        k: v for k, v in model.get_params().items() if k in ("horizon", "aggregate", "series")
    }
    end, cut = table.time.quantile(0.7), table.time.quantile(0.6)
    later = table[table.time >= cut]
    older = fit(table[table.time < cut], **options)
    found = evaluate(model, later, later.y, against=older)
    assert found["n_rows"] == pytest.approx(
        evaluate(older, *(t := table[table.time >= end], t.y))["n_rows"], abs=9
    )
