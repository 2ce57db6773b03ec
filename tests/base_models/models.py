"""Real models of both libraries, and the rows that they were fitted on."""

import json
import re

import lightgbm
import numpy as np
import pandas as pd
import xgboost

NAMES = ["claim size", "balance", "count", "code"]
REGIONS = ["west", "NA", "east", "Île", "north", "south"]


def draw(n, seed=0):
    """A column with zeros, a signed one with gaps, a count, and the codes of 40 categories."""
    rng = np.random.default_rng(seed)
    X = np.column_stack(
        [
            rng.pareto(1.5, n) * (rng.random(n) > 0.3),
            rng.standard_t(3, n),
            rng.poisson(2, n) - 2,
            rng.integers(0, 40, n),
        ]
    )
    score = np.log1p(X[:, 0]) + np.arcsinh(X[:, 1]) + (X[:, 0] == 0) + np.sin(5 * X[:, 3]) - 1
    X[(gaps := rng.random(n) < 0.1), 1] = np.nan
    return X, (score + gaps + X[:, 2] / 3 + rng.logistic(size=n) > 0).astype(int)


def frame(n, seed=0):
    X, y = draw(n, seed)
    return pd.DataFrame(X, columns=NAMES), y


def frame_with_categories(n, seed=0, regions=REGIONS):
    """Text, numbers that are not their codes, an ordered category, and 90 levels."""
    table, y = frame(n, seed)
    rng = np.random.default_rng(seed + 100)

    def category(levels, **options):
        codes = (rng.integers(0, len(levels), n) + y * (rng.random(n) < 0.5)) % len(levels)
        codes[(y == 1) & (rng.random(n) < 0.2)] = 1
        return pd.Categorical.from_codes(
            np.where(rng.random(n) < 0.05, -1, codes), levels, **options
        )

    table.insert(1, "region", category(regions))
    table["plan"] = category([30, 10, 2])
    table["grade"] = category(["low", "mid", "high"], ordered=True)
    table["agent"] = category([f"a{k}" for k in range(90)])
    return table, y


def light(X, y, fit=None, **parameters):
    parameters = {"n_estimators": 30, "verbose": -1, "n_jobs": 1} | parameters
    return lightgbm.LGBMClassifier(**parameters).fit(X, y, **fit or {})


def extreme(X, y, fit=None, **parameters):
    parameters = {"n_estimators": 30, "max_depth": 4, "n_jobs": 1} | parameters
    return xgboost.XGBClassifier(**parameters).fit(X, y, **fit or {})


def light_regressor(X, y, fit=None, **parameters):
    parameters = {"n_estimators": 30, "verbose": -1, "n_jobs": 1} | parameters
    return lightgbm.LGBMRegressor(**parameters).fit(X, y, **fit or {})


def extreme_regressor(X, y, fit=None, **parameters):
    parameters = {"n_estimators": 30, "max_depth": 4, "n_jobs": 1} | parameters
    return xgboost.XGBRegressor(**parameters).fit(X, y, **fit or {})


def file_of(model, form="json"):
    if hasattr(model, "booster_"):
        return model.booster_.model_to_string().encode()
    return bytes(model.get_booster().save_raw(form))


def thresholds_of(model):
    """Each split's column and threshold, from the library's own file."""
    text = file_of(model).decode()
    if hasattr(model, "booster_"):
        columns, values = (
            " ".join(re.findall(rf"^{key}=(.*)", text, re.MULTILINE)).split()
            for key in ("split_feature", "threshold")
        )
        return {(int(j), float(t)) for j, t in zip(columns, values, strict=True)}
    booster = json.loads(text)["learner"]["gradient_booster"]
    return {
        (j, float(np.float32(t)))
        for tree in booster.get("gbtree", booster)["model"]["trees"]
        for j, t, left in zip(
            tree["split_indices"], tree["split_conditions"], tree["left_children"], strict=True
        )
        if left != -1
    }


def hard_rows(thresholds):
    """Rows with one value at or beside a threshold, in float64 or in float32, or an odd one."""
    cells = []
    for j, t in sorted(thresholds):
        single = np.float32(t := float(np.clip(t, -1e30, 1e30)))
        for side in (-np.inf, np.inf):
            middle = (float(single) + float(np.nextafter(single, np.float32(side)))) / 2
            near = (
                t,
                single,
                np.nextafter(t, side),
                middle,
                *np.nextafter(middle, [-np.inf, np.inf]),
            )
            cells += [(j, value) for value in near]
    odd = [np.nan, 0, -0.0, 1e-36, -1e-36, 2e-35, -1e-60, -0.5, -1, 2.5, 39.9, 40, 1e3, 2e7, -999]
    cells += [(j, value) for j in range(4) for value in [*odd, 1e35, -1e35] * 10]
    rows = draw(len(cells), seed=9)[0]
    for row, (j, value) in zip(rows, cells, strict=True):
        row[j] = value
    return rows
