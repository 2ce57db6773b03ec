"""Features that read without fault, but would mislead a fit."""

import json

import numpy as np

from tailwise.contract.messages import Notice, listed, notice
from tailwise.core.missing_codes import suspected_codes

from .._arrays import Floats, Integers
from ._column import Column

_MOST_NAMED = 8
# A column gives the target away if it alone explains this share of its variance.
_EXPLAINED = 0.85
_FEWEST_OF_A_SIDE, _MOST_OF_A_SIDE, _BINS = 10, 1000, 32


class Suspects:
    """Looks at one feature after another. ``y`` is their rows' target, [n] or [n, m], if known."""

    def __init__(self, y: Floats | None) -> None:
        targets = np.zeros((1, 0)) if y is None else y.reshape(len(y), -1).T
        self._rows = _balanced_rows(targets)
        self._targets = targets[:, self._rows]
        self._codes: dict[str, list[float]] = {}
        self._leaks: list[str] = []

    def check(self, column: Column, values: Floats) -> None:
        """Take the values that ``column.read`` gave. An exposure is meant to bear on the target."""
        if column.is_exposure:
            return
        if column.kind == "number" and (codes := suspected_codes(values)):
            self._codes[column.name] = codes
        if len(self._rows):
            sample = values[self._rows]
            if _gives_away(_binned(sample) if column.kind != "category" else sample, self._targets):
                self._leaks.append(column.name)

    def notices(self) -> list[Notice]:
        """A notice for each kind of suspect, whose advice covers all the columns."""
        found = [about_missing_codes(self._codes)] if self._codes else []
        if self._leaks:
            text = (
                f"A column all but gives away the label by itself: {listed(self._leaks)}. If it "
                "is known only after the outcome, the scores are too good to be true (leakage); "
                "name it in `ignore`."
            )
            found.append(notice("leakage", text, self._leaks, ["ignore"]))
        return found


def about_missing_codes(codes: dict[str, list[float]]) -> Notice:
    """A notice, from each column's ``suspected_codes``."""
    values = list(dict.fromkeys(code for each in codes.values() for code in each))
    option = json.dumps(values if len(codes) > _MOST_NAMED else codes, ensure_ascii=False)
    text = (
        f"A much repeated value lies far from the others in {listed(codes, _MOST_NAMED)}, "
        f"and looks like a code for missing: {listed(values)}. If it is one, list it in "
        f"`na`: na={option}"
    )
    return notice("suspected_codes", text, codes, ["na"])


def _balanced_rows(targets: Floats) -> Integers:
    """As many rows above the largest target's mean as below, so a rare class counts in full."""
    y = targets[targets.sum(axis=1).argmax()]
    is_above = y > (y.mean() if len(y) else 0)
    sides = [np.flatnonzero(is_above), np.flatnonzero(~is_above)]
    n_rarer = min(map(len, sides))
    if n_rarer < _FEWEST_OF_A_SIDE:
        return np.zeros(0, np.int64)
    random, n = np.random.default_rng(0), min(n_rarer, _MOST_OF_A_SIDE)
    return np.concatenate([random.choice(rows, n, replace=False) for rows in sides])


def _binned(values: Floats) -> Integers:
    """Bins of about equal counts, in which ties stay together, and one for missing."""
    n_bins = min(_BINS, len(values) // 5)
    ranks = np.sort(values).searchsorted(values)
    return np.where(np.isnan(values), -1, ranks * n_bins // len(values))


def _gives_away(levels: Floats | Integers, targets: Floats) -> bool:
    """Whether the levels' means leave little of the targets' variance, by the adjusted R²."""
    _, codes, counts = np.unique(levels, return_inverse=True, return_counts=True)
    freedom, variance = len(codes) - len(counts), targets.var(axis=1).sum()
    squares = sum(np.sum((y - (np.bincount(codes, y) / counts)[codes]) ** 2) for y in targets)
    return 3 * freedom >= len(codes) and squares / freedom <= (1 - _EXPLAINED) * variance
