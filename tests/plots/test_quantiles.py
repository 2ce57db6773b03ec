"""A regressor's plots draw its own figures."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tailwise import InvalidInputError, TailClassifier, TailRegressor, evaluate, plots
from tests.regression.tables import draw
from tests.serving import QUICK, sample

pytestmark = pytest.mark.filterwarnings("error")

X, Y = draw(500, seed=1)


@pytest.fixture(scope="module")
def model():
    return TailRegressor().fit(*draw(500))


def test_coverage_of_a_card_and_of_an_evaluation(model):
    for source, figures in ((model, model.evidence_), (found := evaluate(model, X, Y), found)):
        lines = {line.get_label(): line for line in plots.coverage(source).axes[0].lines}
        expected = figures["overall"]["coverage"]
        assert_allclose(lines["All rows"].get_xdata(), expected["expected"])
        assert_allclose(np.nan_to_num(lines["All rows"].get_ydata()), expected["exceeded"])
        assert "Largest rows" in lines


def test_balance_of_a_card_an_evaluation_and_a_layer(model):
    found = evaluate(model, X, Y, layers=[(1, 1), (2, 5)])
    for figure, totals in (
        (plots.balance(model), model.evidence_["balance"]),
        (plots.balance(found), found["balance"]),
        (plots.balance(found, np.array([2, 5])), found["layer_balances"][1]),
    ):
        lines = {line.get_label(): line for line in figure.axes[0].lines}
        ratios = [tenth["actual"] / tenth["expected"] for tenth in totals["tenths"]]
        assert_allclose(lines["By tenth"].get_ydata(), ratios)
        assert_allclose(lines["By tenth"].get_xdata(), range(1, 11), atol=0.1)
        assert_allclose(lines["All rows"].get_ydata(), totals["ratio"])
    assert figure.axes[0].get_title() == "Balance of 5 xs 2"


@pytest.mark.parametrize(
    ("evidence", "layer", "words"),
    [
        ({}, None, "an evaluation of a regressor"),
        ({"balance": None}, None, "has no mean"),
        ({"balance": {"ratio": None}}, None, "no ratio"),
        ({}, (2, 5), r"evaluation with layers=\[\[2.0, 5.0"),
        ({}, 0, "two numbers, attachment and width"),
    ],
)
def test_a_balance_that_cannot_be_drawn_says_why(evidence, layer, words):
    with pytest.raises(InvalidInputError, match=words):
        plots.balance({"evidence": evidence}, layer)


def test_a_rows_curve_is_its_exceedance(model):
    values, chances = plots.exceedance(model, X, row=3).axes[0].lines[0].get_data()
    assert_allclose(model.predict_exceedance(X[3:4], values)[0], chances)
    assert chances.min() < 1 / 500


def test_the_curve_of_a_count_has_each_value_once():
    counts = np.random.default_rng(0).poisson(0.4, len(X)).astype(float)
    model = TailRegressor().fit(X, counts)
    values, chances = plots.exceedance(model, X, row=3).axes[0].lines[0].get_data()
    assert values[0] == 0
    assert (np.diff(values) > 0).all()
    assert chances[0] == pytest.approx(1 - np.exp(-0.4), abs=0.1)
    assert_allclose(model.predict_exceedance(X[3:4], values[:3])[0], chances[:3])


def test_a_prediction_gives_its_levels_and_the_bounds_of_its_quantiles():
    reply = {"prediction": [0], "quantiles": [0.9, 0.5, 0.6], "quantile_values": [[5, 0, 0]]}
    reply |= {"levels": [3, 99, 0], "exceedance": [[0.2, 0, 0.3]]}
    exact, bounds = plots.exceedance(reply).axes[0].lines
    assert_allclose(exact.get_xydata(), [[0, 0.3], [3, 0.2]])
    assert_allclose(bounds.get_xydata(), [[0, 0.4], [5, 0.1]])
    assert bounds.get_label().startswith("At most")


def test_the_overview_has_what_applies(model):
    titles = [ax.get_title() for ax in plots.overview(model).axes]
    assert (titles[:2], len(titles)) == (["Coverage", "Balance"], 5 + 3)


def test_a_plot_of_another_task_says_so(model):
    for plot in (plots.calibration, plots.cutoffs, plots.risk):
        with pytest.raises(InvalidInputError, match="plot its coverage"):
            plot(model)
    with pytest.raises(InvalidInputError, match="those of a regressor"):
        plots.coverage(TailClassifier(**QUICK).fit(*sample()))
    with pytest.raises(InvalidInputError, match="a regressor with rows"):
        plots.exceedance(model)
