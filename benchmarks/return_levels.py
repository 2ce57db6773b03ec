"""Return levels beside pyextremes: python -m benchmarks.return_levels [section ...]

The sections danube and held_out need the design tables, as --data FOLDER.
"""

import timeit
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from pyextremes import EVA
from scipy.signal import lfilter
from scipy.special import log_ndtr
from scipy.stats import gmean

from benchmarks._report import run, table
from tailwise import return_levels

N_SERIES, DAYS = 200, pd.date_range("1981-01-01", "2020-12-31")
YEAR = 365.25


def pareto(exponential, shape):
    return np.expm1(shape * exponential) / shape


def persistent(rng, n, correlation):
    """Standard normal values with an autoregression."""
    noise = np.sqrt(1 - correlation**2) * rng.normal(size=n + 200)
    return lfilter([1], [1, -correlation], noise)[200:]


def season(n):
    return np.sin(2 * np.pi * np.arange(n) / YEAR)


def rain(rng, n):
    return rng.weibull(0.75, n) * (rng.random(n) < 0.35 + 0.2 * season(n))


KINDS = {
    "heavy: Pareto, ξ = 0.25": lambda rng, n: pareto(rng.exponential(size=n), 0.25),
    "heavy: Student's t, ν = 4": lambda rng, n: rng.standard_t(4, n),
    "light: exponential": lambda rng, n: rng.exponential(size=n),
    "light: normal": lambda rng, n: rng.normal(size=n),
    "clustered: Pareto, ξ = 0.15": lambda rng, n: pareto(-log_ndtr(persistent(rng, n, 0.8)), 0.15),
    "clustered: river": lambda rng, n: lfilter([1], [1, -0.8], rain(rng, n) ** 1.2),
    "seasonal: rain": rain,
    "seasonal: temperature": lambda rng, n: 10 * season(n) + 3 * persistent(rng, n, 0.7),
    "gaps: lognormal": lambda rng, n: np.exp(0.8 * persistent(rng, n, 0.5)),
}


def true_level(draw):
    """From the maxima of 100,000 simulated years."""
    rng = np.random.default_rng(0)
    blocks = (draw(rng, 1461 * 1000).reshape(-1, 1461)[:, :1460] for _ in range(25))
    return np.quantile([block.reshape(-1, 365).max(axis=1) for block in blocks], 0.99)


def with_gaps(series, rng):
    """Four outages of up to three years, and a tenth of the other days blank."""
    is_kept = np.ones(len(series), bool)
    for start in rng.integers(len(series), size=4):
        is_kept[start : start + rng.integers(100, 1100)] = False
    return series.mask(rng.random(len(series)) < 0.1)[is_kept]


def yearly_maxima(series):
    model = EVA(series.dropna())
    model.get_extremes("BM", errors="ignore")
    return model


def trial(kind, seed):
    """Three estimates of the 100-year level, tailwise's interval, and its false alarms."""
    warnings.simplefilter("ignore")
    rng = np.random.default_rng([38, seed])
    series = pd.Series(KINDS[kind](rng, len(DAYS)), DAYS)
    series = with_gaps(series, rng) if kind.startswith("gaps") else series
    found, peer, levels = return_levels(series), yearly_maxima(series), []
    for distribution in (None, "genextreme"):
        peer.fit_model(distribution=distribution)
        levels.append(peer.get_return_value(100)[0])
    is_doubted = any(each["outcome"] in ("poor", "rising", "falling") for each in found.findings)
    return found.return_levels[-1], *levels, *found.return_level_intervals[-1], is_doubted


def simulated(targets):
    rows = []
    for kind, draw in KINDS.items():
        truth = true_level(draw)
        with ProcessPoolExecutor() as pool:
            trials = np.array([*pool.map(partial(trial, kind), range(N_SERIES))])
        errors = 100 * np.median(abs(trials[:, :3] / truth - 1), axis=0)
        low, high, is_doubted = trials[:, 3:].T
        coverage = 100 * np.mean((low <= truth) & (truth <= high))
        width = 100 * np.median(high - low) / truth
        rows.append([kind, coverage, width, *errors, 100 * is_doubted.mean()])
        targets.at_least(f"{kind}: coverage, %", coverage, 90)
        targets.at_most(f"{kind}: error over pyextremes'", errors[0] / errors[1], 1)
    header = ["covered", "width", "error", "pyextremes", "pyextremes, GEV", "poor fit or trend"]
    table(["%", *header], rows)
    targets.at_most("all kinds: error over pyextremes'", gmean([r[3] / r[4] for r in rows]), 1)


def read(data, name, column):
    path = data / "series" / f"{name}.csv.gz"
    return pd.read_csv(path, index_col="time", parse_dates=True)[column]


def peaks(series, threshold, separation):
    model = EVA(series)
    model.get_extremes("POT", threshold=threshold, r=f"{separation}D")
    model.fit_model(distribution="genpareto")
    return model


def danube(targets, data):
    flow = read(data, "danube_flow", "gauge_1")
    found = return_levels(flow)
    peer = peaks(flow, found.threshold, found.separation).get_return_value(found.periods)[0]
    table(
        ["years", "tailwise", "pyextremes"],
        zip(found.periods, found.return_levels, peer, strict=True),
    )
    targets.at_most(
        "Danube, largest difference, %", 100 * max(abs(found.return_levels / peer - 1)), 1
    )


def held_out(_, data):
    """Fit on every other year, and score the others' maxima at the 5-, 10- and 20-year levels."""
    warnings.simplefilter("ignore")
    records = [("danube_flow", f"gauge_{k}") for k in (1, 2, 6, 11, 12, 21, 25, 29, 30)]
    records += [("cauquenes_flow", "flow"), ("cauquenes_flow", "rain"), ("temuco_rain", "rain")]
    records += [("temuco_rain", "max_temperature"), ("fort_collins_rain", "rain")]
    periods, rows = np.array([5, 10, 20]), []
    for name, column in records:
        series, losses = read(data, name, column).dropna(), np.zeros(2)
        series = series[series.groupby(series.index.year).transform("size") > 300]
        for parity in (0, 1):
            is_seen = series.index.year % 2 == parity
            seen, unseen = series[is_seen], series[~is_seen]
            ours = return_levels(seen, periods=-1 / np.log1p(-1 / periods)).return_levels
            peer = EVA.from_extremes(
                seen[seen.groupby(seen.index.year).idxmax()], block_size="365.2425D"
            )
            peer.fit_model()
            maxima = unseen.groupby(unseen.index.year).max().to_numpy()
            errors = maxima[:, None, None] - [ours, peer.get_return_value(periods)[0]]
            losses += (errors * (1 - 1 / periods - (errors < 0))).sum(axis=(0, 2))
        rows.append([f"{name}, {column}", losses[0] / losses[1]])
    rows.append(["geometric mean", gmean([ratio for _, ratio in rows])])
    table(["pinball loss", "over pyextremes'"], rows)


def speed(targets):
    days = pd.date_range("1921-01-01", "2020-12-31")
    series = pd.Series(rain(np.random.default_rng(0), len(days)), days)
    found = return_levels(series)

    def by_maxima():
        model = yearly_maxima(series)
        model.fit_model()
        model.get_summary(found.periods, alpha=0.95)

    calls = {
        "tailwise": lambda: return_levels(series),
        "pyextremes, yearly maxima": by_maxima,
        "pyextremes, peaks": lambda: peaks(series, found.threshold, 1).get_summary(
            found.periods, alpha=0.95
        ),
    }
    seconds = {name: min(timeit.repeat(call, number=1, repeat=7)) for name, call in calls.items()}
    table(["a century of days", "seconds"], seconds.items())
    ours, *others = seconds.values()
    targets.at_most("time over pyextremes' quicker way", ours / min(others), 1)


if __name__ == "__main__":
    run([simulated, danube, held_out, speed], [danube, held_out])
