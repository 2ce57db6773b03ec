"""Simulated series."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from tailwise import TailClassifier, TailRegressor

QUANTILES = [0.1, 0.5, 0.9, 0.99]


def autoregressive(n, phi, seed=0):
    return lfilter([1], [1, -phi], np.random.default_rng(seed).normal(size=n))


def dated(values, freq="D", start="2001-01-01", tz=None, **others):
    times = pd.date_range(start, periods=len(values), freq=freq, tz=tz)
    return pd.DataFrame({"time": times, **others, "y": values})


def river(n=900, seed=0):
    """Its logarithm follows itself and the rain of the day before."""
    random = np.random.default_rng(seed)
    rain = random.exponential(5, n).round(1) * (random.random(n) < 0.3)
    logs = lfilter([1], [1, -0.85], 0.05 * np.roll(rain, 1) + 0.1 * random.normal(size=n))
    return dated((20 * np.exp(logs)).round(2), rain=rain)


def sites(sizes=(1, 30, 1000), n=500, seed=0):
    parts = (river(n, seed + k).assign(site=f"s{k}") for k in range(len(sizes)))
    scaled = (part.assign(y=part.y * size) for part, size in zip(parts, sizes, strict=True))
    return pd.concat(scaled, ignore_index=True)


def fit(table, **options):
    kind = TailClassifier if table.y.dtype.kind in "bO" else TailRegressor
    return kind(**{"horizon": 1} | options).fit(table, table.y)


def forecasts(model, table, quantiles=QUANTILES):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if hasattr(model, "predict_proba"):
            return model.predict_proba(table)
        return model.predict_quantiles(table, quantiles)


def times(model, table):
    return model.forecast_time(table).tolist()


def card(model):
    return model._model.card


def _weekly(n):
    return np.tile([0, 0, 1, 5, 0, -3, 2], n)[:n] + autoregressive(n, 0.3)


@cache
def case(name):
    """A model, and a table with gaps and missing values that goes on past its training rows."""
    table, options = {
        "amount": (river(), {}),
        "peak": (river(), {"horizon": 3, "aggregate": "max"}),
        "signed": (dated(autoregressive(900, 0.95)), {"horizon": 4, "aggregate": "sum"}),
        "weekly": (dated(_weekly(900)), {"horizon": 9}),
        "counts": (dated(np.random.default_rng(0).poisson(river().y / 20) * 1.0), {}),
        "flag": (river().assign(y=lambda t: t.y > 45), {"horizon": 2, "aggregate": "max"}),
        "sites": (sites(), {"series": "site", "horizon": 2}),
    }[name]
    random = np.random.default_rng(1)
    table = table[random.random(len(table)) > 0.02].reset_index(drop=True)
    if name != "flag":
        table.loc[random.random(len(table)) < 0.02, "y"] = np.nan
    return fit(table[table.time < table.time.quantile(0.7)], **options), table


CASES = ["amount", "peak", "signed", "weekly", "counts", "flag", "sites"]
