"""From a version's counts to the columns that have moved."""

import time
from datetime import datetime
from typing import Any, NamedTuple, Self

import numpy as np

from tailwise.contract.messages import verdict_fields
from tailwise.core.arrays import Floats, Integers
from tailwise.core.drift import FEW_ROWS, FIRST_BIN, MISSING, PLACES, UNSEEN
from tailwise.core.histograms import WIDTH, Histogram
from tailwise.model import Bins, Model
from tailwise.registry import DAY_SECONDS, Traffic

from . import _verdict

# By default the latest days count, until they hold this many rows or reach back this far. Earlier
# ones count only if there are too few rows for a verdict.
_ENOUGH_ROWS, _MOST_DAYS = 2000, 30


class Counted(NamedTuple):
    """A version's counts [d + 2, WIDTH] from a first day on, and their scores [d + 2, 9]."""

    day: int
    counts: Integers
    scores: Floats

    @classmethod
    def read(cls, traffic: Traffic, model: str, version: int, bins: Bins, day: int | None) -> Self:
        """With no first ``day``, for the recent ones."""
        if day is None:
            day = _recent_day(traffic.rows_by_day(model, version))
        counts = np.zeros((len(bins.histograms), WIDTH), np.int64)
        for part in traffic.counts(model, version, day):
            counts += np.frombuffer(part, "<i8").reshape(counts.shape)
        return cls(day, counts, bins.drift(counts))


def drift(traffic: Traffic, model: Model, since: datetime | None) -> dict[str, Any]:
    """The fields of ``Drift``."""
    about: dict[str, Any] = {"model": model.name, "version": model.version}
    if not model.bins:
        about |= {"n_rows": 0, "drifted": False, "columns": []} | verdict_fields(_verdict.NO_BINS)
        return about | dict.fromkeys(["since", "output", "extreme"])
    first = int(since.timestamp() // DAY_SECONDS) if since else None
    day, counts, scores = Counted.read(traffic, model.name, model.version, model.bins, first)
    names = [*model.schema.columns, model.task.main_field, "region"]
    levels = [
        *(c.levels for c in model.schema.inputs),
        model.task.main_classes,
        ["bulk", "extreme"],
    ]
    parts = [*zip(names, levels, model.bins.histograms, counts, scores, strict=True)]
    *columns, output, extreme = variables = [_variable(*each) for each in parts]
    n_rows, start = int(counts[-1].sum()), str(np.datetime64(day, "D"))
    places = [PLACES[k] for k in scores.argmax(axis=1)]
    return (
        about
        | {"since": start, "n_rows": n_rows, "drifted": any(each["drifted"] for each in variables)}
        | verdict_fields(*_verdict.findings(variables, places, n_rows, start))
        | {"columns": columns, "output": output, "extreme": extreme}
    )


def _recent_day(rows_by_day: dict[int, int]) -> int:
    first = today = int(time.time() // DAY_SECONDS)
    n_rows = 0
    for day, count in rows_by_day.items():
        if n_rows < (_ENOUGH_ROWS if day > today - _MOST_DAYS else FEW_ROWS):
            first, n_rows = day, n_rows + count
    return first


def _variable(
    name: str, levels: Any, histogram: Histogram, counts: Integers, scores: Floats
) -> dict[str, Any]:
    n_bins = len(histogram.edges) + 1
    categories = [*levels] if len(levels) == n_bins else [*levels[: n_bins - 1], None]
    places = (PLACES[k].rpartition("_")[2] for k in np.flatnonzero(scores > 1))
    return {
        "name": name,
        "drifted": bool(scores.max() > 1),
        "drift": float(scores.max()),
        "where": [*dict.fromkeys(places)],
        "edges": None if levels else histogram.edges,
        "categories": categories if levels else None,
        "training_shares": _shares(np.array(histogram.counts)),
        "shares": _shares(counts[: FIRST_BIN + n_bins]),
    }


def _shares(counts: Integers) -> dict[str, Any] | None:
    if not counts.any():
        return None
    shares = (counts / counts.sum()).tolist()
    return {"missing": shares[MISSING], "unseen": shares[UNSEEN], "bins": shares[FIRST_BIN:]}
