"""Drift in words. Each finding gives the one share that has changed most."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from tailwise.contract.messages import Finding, counted, finding, listed, percent, shown
from tailwise.core.arrays import Floats
from tailwise.core.drift import FEW_ROWS

NO_BINS = finding(
    "drift", "no_bins", "This version stores no bins to count rows into; a refit adds them."
)

_MOST_DESCRIBED = 5
_TAIL_SHARE = 0.11

_Variable = dict[str, Any]


def findings(
    variables: list[_Variable], places: list[str], n_rows: int, since: str
) -> Iterator[Finding]:
    """From the columns, the output and the region, each with the place of its largest drift."""
    rows = f"{counted(n_rows, 'row')} since {since}"
    if n_rows < FEW_ROWS:
        text = f"This version has counted {rows}, and it takes {FEW_ROWS} to tell any drift."
        yield finding("drift", "too_few", text)
        return
    *columns, output, extreme = zip(variables, places, strict=True)
    moved = sorted((c for c in columns if c[0]["drifted"]), key=lambda c: -c[0]["drift"])
    if moved:
        names = listed([column["name"] for column, _ in moved])
        text = f"{counted(len(moved), 'column')} drifted in {rows}: {names}."
        yield finding("drift", "drifted", text)
    elif output[0]["drifted"] or extreme[0]["drifted"]:
        yield finding("drift", "drifted", f"The answers drifted in {rows}, though no column did.")
    else:
        yield finding("drift", "stable", f"Nothing drifted in {rows}.")
    for column, place in moved[:_MOST_DESCRIBED]:
        yield _about("column", f"Column {shown(column['name'])}", column, place)
    if output[0]["drifted"]:
        yield _about("output", f"The {output[0]['name']}", *output)
    if extreme[0]["drifted"]:
        then, now = (extreme[0][when]["bins"][1] for when in ("training_shares", "shares"))
        text = f"Extreme rows are {_beside(then, now)}."
        yield finding("extreme_rows", "more" if now > then else "fewer", text)


def _about(topic: str, subject: str, variable: _Variable, place: str) -> Finding:
    """A shift moves a tail too, so a tail is named only if the bulk has not moved."""
    place = "bulk" if "tail" in place and "bulk" in variable["where"] else place
    both = variable["training_shares"], variable["shares"]
    if place in ("missing", "unseen"):
        what = "is missing" if place == "missing" else "has an unseen category"
        text = f"{subject} {what} in {_beside(*(shares[place] for shares in both))}."
        return finding(topic, place, text)
    bins = np.array([shares["bins"] for shares in both])
    names, shares = _ranges(variable, bins / bins.sum(axis=1, keepdims=True), place)
    k = abs(np.diff(np.arcsin(np.sqrt(shares.clip(0, 1))), axis=0)).argmax()
    where = place.replace("_", " ")
    text = f"{subject} moved in the {where}: it is {names[k]} in {_beside(*shares[:, k])}."
    return finding(topic, where.split()[-1], text)


def _ranges(variable: _Variable, bins: Floats, place: str) -> tuple[list[str], Floats]:
    """The ranges of values that could describe a change, and their shares [2, k] then and now."""
    if levels := variable["categories"]:
        return ["another category" if x is None else shown(x) for x in levels], bins
    edges, below = [f"{edge:,.6g}" for edge in variable["edges"]], bins.cumsum(axis=1)[:, :-1]
    names = [f"above {edge}" for edge in edges] + [f"below {edge}" for edge in edges]
    shares = np.hstack([1 - below, below])
    is_upper, is_rare = np.arange(len(names)) < len(edges), shares[0] < _TAIL_SHARE
    if place == "bulk":
        names += [f"between {low} and {high}" for low, high in pairwise(edges)]
        shares = np.hstack([shares, bins[:, 1:-1]])
        kept = np.append(shares[0, : len(is_rare)] <= 0.5, np.ones(len(edges) - 1, np.bool_))
    else:
        kept = is_rare & (is_upper == (place == "upper_tail"))
    return [name for name, keep in zip(names, kept, strict=True) if keep], shares[:, kept]


def _beside(then: float, now: float) -> str:
    then, now = (max(round(share, 12), 0) for share in (then, now))
    return f"{percent(now)} of rows, against {percent(then)} in training"
