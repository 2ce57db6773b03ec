import json
import math
import subprocess
import sys

import numpy as np
import pytest
from scipy import special

from tailwise.contract.errors import InvalidInputError
from tailwise.losses import loss_ratio
from tests.losses.cases import ALL_LOSSES

GRID = np.logspace(-1, 8, 300)

FAT = {
    "power": (lambda t: (1 + t) ** -2.5, 2.5),
    "naive cauchy": (lambda t: -np.log(0.5 + np.arctan(t) / np.pi), 1),
    "naive student": (lambda t: -np.log(special.stdtr(5, t)), 5),
    "fat beneath light": (lambda t: np.exp(-t) + 1e-6 / (1 + t), 1),
    "slowly varying": (lambda t: 1 / np.log(np.e + t), 0),
    "with a floor": (lambda t: 0.1 + np.exp(-t), 0),
}
LIGHT = {
    "naive logistic": lambda t: np.log(1 + np.exp(-t)),
    "naive probit": lambda t: -np.log(special.ndtr(t)),
    "stretched exponential": lambda t: np.exp(-np.sqrt(t)),
    "squared hinge": lambda t: np.maximum(3 - t, 0) ** 2,
}
UNSETTLED = {
    "oscillating": lambda t: t**-2 * (1 + 0.15 * np.sin(2 * np.pi * np.log2(t))),
    "creeping index": lambda t: np.exp(-(np.log1p(t) ** 1.5)),
}


def both_ways(function):
    return loss_ratio(function), loss_ratio(None, t=GRID, values=function(GRID))


@pytest.mark.parametrize(("df", "ratio"), [(1, 2), (2, 4), (5, 32)])
def test_the_tail_index_of_student_t_is_df(df, ratio):
    result = loss_ratio("student_t", df=df, t=1e4)
    assert result.ratio == pytest.approx([ratio], rel=1e-4)
    assert (result.limit, result.tail_index, result.margin_maximising) == (ratio, df, False)


@pytest.mark.parametrize(
    ("loss", "log_ratio"),
    [("exponential", 5e3), (None, 5e3), ("probit", 3e8 / 8 + math.log(2))],
)
def test_a_light_tail_keeps_its_log_ratio_when_the_ratio_overflows(loss, log_ratio):
    result = loss_ratio(loss).to_dict()
    assert result["log_ratio"][-1] == pytest.approx(log_ratio, rel=1e-12)
    assert result["ratio"][-1] is result["limit"] is result["tail_index"] is None
    assert result["margin_maximising"] is True


def test_the_hinge_is_traced_toward_its_zero():
    result = loss_ratio("hinge")
    assert (result.vanishes_at, result.margin_maximising) == (1, True)
    np.testing.assert_allclose(result.ratio, (1 - result.t / 2) / (1 - result.t))
    assert result.ratio[-1] > 1e5
    assert loss_ratio("hinge", t=[-1, 0, 1.5, 3]).to_dict()["ratio"] == [0.75, 1, None, None]


@pytest.mark.parametrize("name", FAT)
def test_a_users_fat_tail_is_measured(name):
    function, index = FAT[name]
    for result in both_ways(function):
        assert result.margin_maximising is False
        assert result.tail_index == pytest.approx(index, rel=0.01)
        assert result.limit == pytest.approx(2**index, rel=0.03)


@pytest.mark.parametrize("name", LIGHT)
def test_a_users_light_tail_is_recognised(name):
    for result in both_ways(LIGHT[name]):
        assert (result.margin_maximising, result.tail_index) == (True, None)


@pytest.mark.parametrize("name", UNSETTLED)
def test_values_that_do_not_settle_are_inconclusive(name):
    for result in both_ways(UNSETTLED[name]):
        assert result.margin_maximising is result.tail_index is result.limit is None
        assert "inconclusive" in result.verdict


def test_one_value_of_a_would_be_fooled_by_the_oscillation():
    np.testing.assert_allclose(loss_ratio(UNSETTLED["oscillating"]).ratio, 4)


@pytest.mark.parametrize("t", [[5], [1, 100], [1, 2, 3, 4, 5]])
def test_a_short_table_is_inconclusive(t):
    assert loss_ratio(t=t, values=np.power(t, -2.0)).margin_maximising is None


def test_a_table_may_be_unsorted_repeated_noisy_and_start_below_zero():
    rng = np.random.default_rng(0)
    t = np.concatenate([[-3, 0], GRID])
    values = (4 + t) ** -2 * rng.normal(1, 0.003, len(t))
    order = np.append(rng.permutation(len(t)), 7)
    result = loss_ratio(t=t[order], values=values[order])
    assert result.tail_index == pytest.approx(2, abs=0.02)
    np.testing.assert_array_equal(result.t, t[order])
    np.testing.assert_allclose(result.ratio[result.t > 1e4], 4, rtol=0.03)


def test_zeros_from_rounding_do_not_pass_for_a_light_tail():
    assert not loss_ratio(t=GRID, values=((1 + GRID) ** -2).round(6)).margin_maximising


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"a": 0}, "positive"),
        ({"a": math.inf}, "finite"),
        ({"t": []}, "list of numbers"),
        ({"t": [1, math.nan]}, "finite"),
        ({"values": [1]}, "t and values"),
        ({"loss": "logistic", "t": [1], "values": [1]}, "no loss name"),
        ({"t": [1, 2], "values": [1]}, "2 margins"),
        ({"t": [1, 2], "values": [1, 2]}, "never increases"),
        ({"t": [1, 2], "values": [1, -1]}, "never negative"),
        ({"t": [1, 1], "values": [2, 1]}, "different values"),
        ({"t": [-1, 0], "values": [2, 1]}, "positive margins"),
        ({"loss": lambda t: (1 - t) ** 2}, "never increases"),
        ({"loss": lambda t: None}, "one number"),
        ({"loss": math.exp, "df": 2}, "no df"),
    ],
)
def test_faults_are_named(arguments, message):
    with pytest.raises(InvalidInputError, match=message):
        loss_ratio(**arguments)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("loss", "df"), [*ALL_LOSSES, ("student_t", 0.01), ("student_t", 1e6)])
@pytest.mark.parametrize("a", [5e-324, 1, 3, 1e308])
def test_extreme_arguments_give_plain_json(loss, df, a):
    result = loss_ratio(loss, df=df, a=a, t=[0, -1e308, -2, 5e-324, 0.5, 1e308]).to_dict()
    assert json.loads(json.dumps(result, allow_nan=False)) == result
    assert result["ratio"][0] == 1


@pytest.mark.filterwarnings("error")
def test_any_falling_table_gives_plain_json():
    rng = np.random.default_rng(0)
    for _ in range(1000):
        n, spread = rng.integers(1, 12), rng.choice([1e-15, 1, 5, 308])
        t = np.sort(10 ** rng.uniform(-spread, spread, n))
        values = np.sort(rng.choice([0, *10 ** rng.uniform(-spread, spread, n)], n))[::-1]
        if values[0] > 0 and np.diff(np.log(t)).all():
            result = loss_ratio(t=t, values=values).to_dict()
            assert json.loads(json.dumps(result, allow_nan=False)) == result


def test_the_ratio_loads_neither_scikit_learn_nor_scipy_stats():
    script = (
        "import sys; from tailwise.losses import loss_ratio; loss_ratio('student_t', df=2);"
        "assert not {'sklearn', 'scipy.stats'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
