"""The codes for missing that a table shows, which are read as if `na` had listed them."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tailwise.contract.errors import InvalidInputError, listed
from tailwise.contract.table_options import Label, Marker
from tailwise.core.missing_codes import missing_codes, suspected_codes

from .._arrays import Floats
from .._table import fold_name
from ._levels import key_of
from ._missing import marker_numbers
from ._numbers import read_numbers
from ._plan import Plan
from ._target import TargetColumn

_MOST_NAMED = 20


class Codes(NamedTuple):
    """The target with its own among its markers, those of each column by name, and any warning."""

    target: TargetColumn
    by_column: dict[str, list[float]]
    warnings: list[str]


def read_codes(plan: Plan, target: TargetColumn) -> Codes:
    """Find those of the inputs and of the target, and add them to the plan's markers.

    A base model takes its columns as it was trained on them, codes and all.
    """
    table, options = plan.table, plan.options
    inputs = (j for j in plan.of_kind("number") if not (plan.role(j) or j in plan.base_inputs))
    columns = [*(TargetColumn(table, j, plan.markers[j]) for j in inputs), target]
    shared = _shared_codes(columns)
    positive = options.positive if isinstance(options.positive, list) else [options.positive]
    found = {}
    for column in columns:
        if _is_settled(column, options.na):
            continue
        codes = (
            _of_target(column, shared, positive)
            if column is target
            else missing_codes(_numbers(column), shared)
        )
        earlier = plan.earlier.get("na", {}).get(column.name, [])
        if not (codes := list(dict.fromkeys([*earlier, *codes]))):
            continue
        found[column.name] = codes
        if column.table is table:
            plan.add_markers(column.j, codes)
        if column is target:
            target = column._replace(markers=[*column.markers, *codes])
    by_column = {name: codes for name, codes in found.items() if name in table.names}
    return Codes(target, by_column, _about_codes(found))


def without_codes(
    target: TargetColumn, classes: Sequence[Label], stated: Sequence[object]
) -> tuple[TargetColumn, list[str]]:
    """The target of rows to evaluate on, unless a ``stated`` `na` settles it; and warnings."""
    if any(_is_settled(target, na) for na in stated):
        return target, []
    codes = _of_target(target, [], classes)
    warnings = _about_codes({target.name: codes} if codes else {})
    return target._replace(markers=[*target.markers, *codes]), warnings


def _is_settled(column: TargetColumn, na: object) -> bool:
    """Whether `na` is empty, or is for this column either empty or a list of its own codes."""
    if not isinstance(na, dict):
        return na == []
    own = (given for name, given in na.items() if fold_name(name) == fold_name(column.name))
    return any(given == [] or marker_numbers(np.ravel([given]).tolist()) for given in own)


def _numbers(column: TargetColumn) -> Floats:
    try:
        return read_numbers(column.table, column.j, column.markers)
    except InvalidInputError:  # labels may be text
        return np.zeros(0)


def _shared_codes(columns: list[TargetColumn]) -> list[float]:
    """A logger may have a code of its own, such as −200, which then recurs in several columns."""
    stated = {code for column in columns for code in marker_numbers(column.markers) if code <= -9}
    counts = Counter(code for column in columns for code in _negative_suspects(_numbers(column)))
    return [*stated, *(code for code, count in counts.items() if count > 1)]


def _negative_suspects(values: Floats) -> list[float]:
    codes = suspected_codes(values) if (values < 0).any() else []
    return [code for code in codes if code < 0 and code % 1 == 0]


def _of_target(
    column: TargetColumn, shared: list[float], classes: Sequence[Marker | None]
) -> list[float]:
    """Any code but for the ``classes``. Beside labels such as 0 and 1, it need not be shared."""
    values = _numbers(column)
    suspects = _negative_suspects(values)
    is_binary = suspects and np.ptp(values[values > max(suspects)]) == 1
    codes = missing_codes(values, [*shared, *suspects] if is_binary else shared)
    return [code for code in codes if key_of(code) not in {key_of(str(c)) for c in classes}]


def _about_codes(found: dict[str, list[float]]) -> list[str]:
    if not found:
        return []
    values = list(dict.fromkeys(code for codes in found.values() for code in codes))
    option = json.dumps({next(iter(found)): []}, ensure_ascii=False)
    return [
        f"Read {listed(values)} as missing in {listed(found, _MOST_NAMED)}, since such a code lies "
        f"far from the other values. If it is real, set na={option}."
    ]
