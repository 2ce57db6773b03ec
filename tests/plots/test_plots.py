import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import tailwise
from tailwise import InvalidInputError, TailClassifier, plots
from tests.serving import QUICK, sample

pytestmark = pytest.mark.filterwarnings("error")

FORMULA = r"$\frac{ and $"


def fitted(X, y, **options):
    return TailClassifier(**QUICK | options).fit(X, y)


@pytest.fixture(scope="module")
def model():
    X, y = sample(800)
    frame = pd.DataFrame(X, columns=[FORMULA, "_b", "c"])
    return TailClassifier(positive=FORMULA).fit(frame, np.where(y, FORMULA, "_no"))


def lines(figure):
    return {line.get_label(): line for line in figure.axes[0].lines}


def drawn(figure):
    """The coordinates of every line and point."""
    return [
        [line.get_xydata().tolist() for line in ax.lines]
        + [points.get_offsets().tolist() for points in ax.collections]
        for ax in figure.axes
    ]


def test_a_model_its_file_and_its_card_give_one_picture(model, tmp_path):
    tailwise.save(model, tmp_path / "model")
    loaded = tailwise.load(tmp_path / "model")
    figure = plots.overview(model)
    assert len(figure.axes) == 6 + 3
    assert figure.get_suptitle().split() == model.evidence_["verdict"].split()
    for source in (loaded, json.loads(json.dumps(loaded.card))):
        assert drawn(plots.overview(source)) == drawn(figure)


def test_names_are_never_formulas(model):
    figure = plots.overview(model)
    figure.canvas.draw()  # a broken formula would raise here
    legend = [text.get_text().replace(r"\$", "$") for text in figure.axes[5].get_legend().texts]
    assert legend == [f"Class {FORMULA}", "Class _no"]


def test_risk_draws_an_evaluation_with_its_intervals():
    risk = tailwise.tail_risk(fitted(*sample(), k=80), *sample(2000, seed=1))
    figure = plots.risk(risk)
    assert lines(figure)["Extreme model"].get_ydata().tolist() == risk.brier
    assert lines(figure)["Bulk model"].get_ydata().tolist() == risk.plain_brier
    band = figure.axes[0].collections[0].get_paths()[0].vertices[:, 1]
    assert set(band) == set(np.ravel(risk.brier_interval))


def test_calibration_and_cutoffs_draw_the_whole_models_figures(model):
    overall = model.evidence_["overall"]
    bins, curve = overall["calibration"], overall["cutoffs"]
    points = lines(plots.calibration(model))["Model"].get_xydata()
    assert points.T.tolist() == [bins["probability"], bins["rate"]]
    missed = lines(plots.cutoffs(model))["Positive rows missed"].get_ydata()
    assert missed * overall["n_positive"] == pytest.approx(curve["misses"], abs=1e-3)


def test_the_columns_are_drawn_by_their_weight(model):
    ax, ranks = plots.importance(model).axes[0], model.evidence_["importance"]["extreme"]
    names = [label.get_text().replace(r"\$", "$") for label in ax.get_yticklabels()]
    sizes = dict(zip(names, ax.containers[1].datavalues, strict=True))
    assert sizes == dict(zip(ranks["columns"], ranks["mean_contribution"], strict=True))
    assert names[-1] == "c"


def test_a_rows_reasons_step_from_the_reference_to_its_answer():
    X, y = tailwise.simulate_logistic(200, 14)
    model = fitted(X, y)
    found = model.reasons(X[:3])
    bars = plots.reasons(found, 2).axes[0].patches
    assert len(bars) == 10
    assert bars[0].get_x() == pytest.approx(found.reference[2])
    assert bars[-1].get_x() + bars[-1].get_width() == pytest.approx(model.predict_proba(X)[2, 1])
    with pytest.raises(InvalidInputError, match="not among 3 rows"):
        plots.reasons(found, 3)


def test_the_replies_of_the_sdk(server):
    X, y = sample(1000, seed=1)
    evaluation = server.api.evaluate(X, y, model="sample", against=1)
    rates = lines(plots.calibration(evaluation))["Model"].get_ydata()
    assert rates.tolist() == evaluation.overall.calibration.rate
    why = server.api.predict(X[:1], model="sample", reasons=True)
    steps = plots.reasons(why).axes[0].containers[0].datavalues
    assert sorted(steps) == pytest.approx(sorted(why.contributions[0]))
    assert lines(plots.risk(evaluation))["Version 1"].get_ydata().tolist() == evaluation.brier
    assert len(plots.tails(server.api.models.get("sample")).axes) == 3
    ratio = plots.loss_ratio(server.api.loss_ratio("cauchy"))
    assert drawn(ratio) == drawn(plots.loss_ratio(tailwise.loss_ratio("cauchy")))
    path = server.api.margin_path([[0, 1], [1, 3], [2, 0], [4, 1]], [0, 0, 1, 1], loss="cauchy")
    angles = lines(plots.margin_path(path))["cauchy"].get_ydata()
    assert angles.tolist() == [point.angle for point in path.path]


@pytest.mark.parametrize(("side", "sign"), [("upper", 1), ("lower", -1)])
def test_a_tail_is_drawn_in_the_columns_own_values(side, sign):
    rng = np.random.default_rng(0)
    values = np.column_stack([rng.pareto(2, 4000) + 1, rng.exponential(100, 4000)])
    figure = plots.tails(fitted(sign * values, rng.integers(2, size=4000), tails=side))
    for ax, column in zip(figure.axes, values.T, strict=True):
        points, fit = (line.get_xydata() for line in ax.lines)
        assert points[:, 1] == pytest.approx([(column >= x).mean() for x in points[:, 0]], abs=1e-3)
        assert fit[0, 1] == pytest.approx((column >= fit[0, 0]).mean(), rel=0.05)
    assert ["heavy" in ax.get_title() for ax in figure.axes] == [True, False]


def test_low_flows_fall_toward_zero_on_a_linear_axis():
    tail = {"column": "flow", "side": "lower", "shape": "light", "origin": 100.0}
    tail["points"] = tail["line"] = {"x": [80.0, 99.0], "survival": [0.1, 0.001]}
    (ax,) = plots.tails({"evidence": {"tails": [tail]}}).axes
    assert ax.lines[0].get_xdata().tolist() == [20, 1]
    assert (ax.get_xscale(), ax.xaxis_inverted()) == ("linear", True)


def test_tails_of_chosen_columns(model):
    assert [ax.get_title()[:2] for ax in plots.tails(model, ["c", "_b"]).axes] == ["c\n", "_b"]
    assert len(plots.tails(model, "_b").axes) == 1
    with pytest.raises(InvalidInputError, match="no tail of 'd'"):
        plots.tails(model, "d")


def card_with(angle, n_tail_columns, **fields):
    columns = list("abcdefgh"[: len(angle[0])])
    rows = {"columns": columns, "angle": angle, "radius": [90, 80], "positive": [True, False]}
    evidence = {"directions": rows | fields, "n_tail_columns": n_tail_columns}
    return {"classes": [0, 1], "positive": 1, "evidence": evidence}


@pytest.mark.parametrize(
    ("angle", "n_columns", "fields", "expected"),
    [
        ([[1, 0, 0], [1 / 3, 1 / 3, 1 / 3]], 3, {}, [[0, 1], [0, 0]]),
        ([[1, 0, 0], [0, 0, 0]], 20, {"leading_share": [1, 0.2]}, [[1, 90], [0.2, 80]]),
        ([[1, 0, 0], [0, 0, 0]], 20, {}, [[0, 1], [0, 0]]),  # the other columns have no corner
        ([[0.9, 0.1], [0.5, 0.5]], 2, {}, [[0.1, 90], [0.5, 80]]),
    ],
)
def test_a_row_is_drawn_toward_its_large_columns(angle, n_columns, fields, expected):
    ax = plots.directions(card_with(angle, n_columns, **fields)).axes[0]
    places = np.vstack([points.get_offsets().data for points in ax.collections])
    assert places == pytest.approx(np.array(expected))


def test_long_names_of_corners_stay_distinct():
    columns = [f"discharge_at_the_gauge_of_{town}_in_m3" for town in ("ulm", "linz", "wien")]
    ax = plots.directions(card_with([[1, 0, 0], [0, 1, 0]], 3, columns=columns)).axes[0]
    assert [text.get_text().replace("\n", "") for text in ax.texts] == columns


@pytest.mark.parametrize("a", [1e-4, 0.5, 3])
def test_a_fat_ratio_levels_off_in_the_frame_and_a_light_one_leaves_it(a):
    t = np.logspace(-1, 9, 30)
    fat, light = tailwise.loss_ratio("student_t", df=2, a=a, t=t), tailwise.loss_ratio(a=a, t=t)
    figure = plots.loss_ratio(fat, light.to_dict())
    figure.canvas.draw()
    low, high = figure.axes[0].get_ylim()
    assert lines(figure)["student_t, ν = 2"].get_ydata()[-1] == pytest.approx(a**-2)
    assert low < a**-2 < high
    assert not low < lines(figure)["logistic"].get_ydata()[-1] < high


def test_a_plot_draws_on_the_axes_that_it_is_given(model):
    figure, axes = pyplot.subplots(1, 2)
    assert plots.k_curve(model, ax=axes[1]) is figure
    assert not axes[0].lines
    assert axes[1].lines[0].get_ydata().tolist() == model.evidence_["k_curve"]["brier"]


def test_the_overview_leaves_out_what_a_fit_lacks():
    X, y = sample(60)
    model = fitted(X[:, :1], y, extreme="knn")
    figure = plots.overview(model)
    figure.canvas.draw()
    assert len(figure.axes) == 4 + 1
    older = {"evidence": {"tails": model.evidence_["tails"]}}
    assert len(plots.overview(older).axes) == 1
    for plot, source in (
        *((plot, model) for plot in (plots.k_curve, plots.directions)),
        *((plot, older) for plot in (plots.risk, plots.calibration, plots.importance)),
    ):
        with pytest.raises(InvalidInputError, match="nothing to draw"):
            plot(source)


def test_what_cannot_be_drawn_is_named(model):
    with pytest.raises(InvalidInputError, match="a fitted TailClassifier"):
        plots.overview(TailClassifier())
    with pytest.raises(InvalidInputError, match="a result of loss_ratio"):
        plots.loss_ratio(model)
    with pytest.raises(InvalidInputError, match="no hyperplane"):
        plots.margin_path(tailwise.margin_path([[0], [1], [2]], [0, 1, 0]))
    assert not pyplot.get_fignums()


def test_without_matplotlib_the_error_names_the_extra():
    code = (
        "import sys, tailwise; sys.modules['matplotlib'] = None; "
        "print(tailwise.plots.__name__); tailwise.plots.overview"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.stdout == "tailwise.plots\n"
    assert "its `plots` extra" in run.stderr


def test_return_levels_show_the_curve_the_events_and_the_threshold():
    values = pd.Series(np.random.default_rng(0).gumbel(size=3000), name=FORMULA)
    found = tailwise.return_levels(values, per_year=100, levels=[-5, 9])
    curve = lines(figure := plots.return_levels(found))
    assert max(curve["Observed"].get_ydata()) == values.max()
    assert curve["Fitted"].get_xydata()[-1] == pytest.approx([100, found.return_levels[-1]])
    assert curve["Asked"].get_xydata()[-1].tolist() == [found.return_periods[1], 9]
    figure.canvas.draw()
    by_threshold = lines(plots.thresholds(found.to_dict()))
    assert by_threshold["Used"].get_xdata()[0] == found.threshold
    assert found.return_levels[-1] in by_threshold["Fitted"].get_ydata()
    with pytest.raises(InvalidInputError, match="no threshold"):
        plots.thresholds(tailwise.return_levels(values[:50], maxima=True))
