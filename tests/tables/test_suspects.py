"""Warnings about columns that read without fault but would mislead a fit."""

import json

import numpy as np
import pandas as pd
import pytest

from tailwise.contract.table_options import ColumnOptions
from tailwise.tables import inspect
from tailwise.tasks import Binary
from tests.tables.helpers import fit, read

RANDOM = np.random.default_rng(0)
N = 2000
Y = RANDOM.random(N) < 0.3
SOME = RANDOM.random(N) < 0.05
HEAVY = 1 + RANDOM.pareto(1.5, N)
LEVEL = RANDOM.normal(1000, 150, N).round()


SUSPICIONS = "suspected_codes", "leakage"


def suspicions(x, y=Y, **options):
    text = pd.DataFrame({"x": x, "y": y}).to_csv(index=False)
    found = [n["text"] for n in fit(text, **options).notices if n["code"] in SUSPICIONS]
    report = inspect(read(text), ColumnOptions(target="y", **options), Binary)
    assert set(found) <= set(report["warnings"])
    return found


@pytest.mark.parametrize(
    ("x", "codes"),
    [
        (LEVEL, [-200]),
        (LEVEL, [32767]),
        (HEAVY, [5_000_000]),
        (RANDOM.integers(18, 80, N), [99]),
    ],
)
def test_a_possible_code_for_missing_is_named_with_advice_that_works(x, codes):
    x = np.where(SOME, np.resize(codes, N), x)
    (warning,) = suspicions(x)
    na = json.loads(warning.partition("na=")[2])
    assert na == {"x": codes}
    assert suspicions(x, na=na) == []


@pytest.mark.parametrize(
    "x",
    [
        HEAVY,
        np.where(SOME, 0, LEVEL),
        np.minimum(HEAVY, 9),
        np.minimum(LEVEL, 999),
        RANDOM.integers(-1, 100, N),
        RANDOM.choice([1, 2, 500], N),
        np.r_[-200, HEAVY[1:]],
        1e308 * RANDOM.uniform(-1, 1, N),
    ],
)
def test_zeros_caps_and_single_values_are_not_codes(x):
    assert suspicions(x) == []


@pytest.mark.parametrize(
    "x",
    [
        Y,
        Y ^ (RANDOM.random(N) < 0.01),
        Y * HEAVY,
        np.where(Y, HEAVY, np.nan),
        np.where(Y, 0, RANDOM.choice([-1, 1], N)) + RANDOM.normal(0, 0.1, N),
        np.where(Y, "paid", RANDOM.choice(["open", "closed"], N)),
        [f"B{100 * y + i % 100}" for i, y in enumerate(Y)],
    ],
)
def test_a_feature_that_gives_the_label_away(x):
    (warning,) = suspicions(x)
    assert "'x'" in warning
    assert "`ignore`" in warning


def test_a_rare_class_can_be_given_away_and_a_good_feature_is_no_leak():
    assert suspicions(HEAVY, np.quantile(HEAVY, 0.99) < HEAVY)
    assert not suspicions(2 * Y + RANDOM.normal(size=N))
    assert not suspicions([f"B{i // 3}" for i in range(N)])
