"""The codes for missing that a table shows, which are read as if `na` had listed them."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, listed, notice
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
    """The target with its codes among its markers; each column's codes by name; any notice."""

    target: TargetColumn
    by_column: dict[str, list[float]]
    notices: list[Notice]


def read_codes(plan: Plan, target: TargetColumn) -> Codes:
    """Find the codes of the inputs and of the target, and add them to the plan's markers.

    A base model takes its columns as it was trained on them, codes and all.
    """
    table, options = plan.table, plan.options
    inputs = (j for j in plan.of_kind("number") if not (plan.role(j) or j in plan.base_inputs))
    columns = [*(TargetColumn(table, j, plan.markers[j]) for j in inputs), target]
    positive = options.positive if isinstance(options.positive, list) else [options.positive]
    found: dict[str, list[float]] = {}
    by_column = {}
    for column, codes in zip(columns, _codes_of(columns), strict=True):
        if _is_settled(column, options.na):
            continue
        if column is target:
            codes = [code for code in codes if key_of(code) not in map(key_of, map(str, positive))]
        found |= {column.name: codes} if codes else {}
        codes = list(dict.fromkeys([*plan.earlier.get("na", {}).get(column.name, []), *codes]))
        if codes and column.table is table:
            by_column[column.name] = codes
            plan.add_markers(column.j, codes)
        if column is target:
            target = column._replace(markers=[*column.markers, *codes])
    return Codes(target, by_column, _about_codes(found))


def without_codes(
    target: TargetColumn, is_known: Callable[[float], bool], stated: Sequence[object]
) -> tuple[TargetColumn, list[Notice]]:
    """The target of rows to evaluate on, unless a ``stated`` `na` settles it; and notices.

    A value that ``is_known`` to the model as a real one is no code.
    """
    if any(_is_settled(target, na) for na in stated):
        return target, []
    codes = [code for code in _codes_of([target])[0] if not is_known(code)]
    notices = _about_codes({target.name: codes} if codes else {})
    return target._replace(markers=[*target.markers, *codes]), notices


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


def _codes_of(columns: list[TargetColumn]) -> list[list[float]]:
    """The codes of each column. The last column is the target.

    A logger may have a code of its own, such as −200. It then recurs in several columns, or `na`
    gives it for one, or it stands beside labels such as 0 and 1.
    """
    found, counts = [], Counter[float]()
    for column in columns:
        found.append(missing_codes(values := _numbers(column)))
        for code in filter(_may_be_own, suspected_codes(values) if (values < 0).any() else []):
            is_label = column is columns[-1] and np.ptp(values[values > code]) == 1
            counts[code] += 1 + is_label
    own = {code for code, count in counts.items() if count > 1}
    own.update(x for column in columns for x in marker_numbers(column.markers) if _may_be_own(x))
    return [missing_codes(_numbers(column), own) for column in columns] if own else found


def _may_be_own(code: float) -> bool:
    return code <= -9 and code % 1 == 0 and code != -100  # which is a total loss, in percent


def _about_codes(found: dict[str, list[float]]) -> list[Notice]:
    if not found:
        return []
    values = list(dict.fromkeys(code for codes in found.values() for code in codes))
    option = json.dumps([] if "labels" in found else {next(iter(found)): []}, ensure_ascii=False)
    text = (
        f"Read {listed(values)} as missing in {listed(found, _MOST_NAMED)}, since such a code lies "
        f"far from the other values. If it is real, set na={option}."
    )
    return [notice("missing_codes", text, found, ["na"])]
