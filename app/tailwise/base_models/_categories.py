"""Which input of a base model has each list of categories, and whether a table's values fit."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import (
    Notice,
    listed,
    notice,
    shown,
)
from tailwise.tables import MAX_LEVELS, NO_VALUE, code_of

from ._pretrained import Categories, Pretrained, unsupported

# How many rows of a column have each value, by its ``code_of``.
Counts = Mapping[str, int]


def find_owners(
    base: Pretrained, counts: Callable[[int], Counts], declared: Collection[int]
) -> list[int]:
    """The input that each list of categories belongs to. The lists are in the order of the inputs.

    LightGBM's file does not record the inputs, since LightGBM asks each frame which of its columns
    are ``declared`` categories. If the table declares none that fit, a column's values must fit
    what the model saw at least as well when taken as names as they do when taken as numbers.
    """
    lists = base.categories
    if all(len(own.inputs) == 1 for own in lists):
        return [next(iter(own.inputs)) for own in lists]
    advantages = [
        {i: _advantage_as_codes(own, *own.inputs[i], counts(i)) for i in own.inputs}
        for own in lists
    ]
    possible = [[i for i in own if own[i] >= 0] for own in advantages]
    for options in (
        [[i for i in own.inputs if i in declared and _knows_any(own, counts(i))] for own in lists],
        [
            [i for i in own if own[i] > 0] or rest
            for own, rest in zip(advantages, possible, strict=True)
        ],
        [[i for i in own if i in base.categorical] for own in possible],
        possible,
    ):
        earliest = _earliest(options)
        latest = _earliest([-i for i in own] for own in reversed(options))
        if len(earliest) == len(lists) and earliest == [-i for i in reversed(latest)]:
            return earliest
    ambiguous = [own for own, found in zip(lists, possible, strict=True) if len(found) != 1]
    names = (ambiguous or lists)[0].names
    raise InvalidInputError(
        "The base model does not say which column has the categories "
        f"{listed(names, 5)}, and the table does not settle that. Write them as it was "
        "trained on them, or send a data frame or a Parquet file in which the same columns have "
        "the category type.",
        "unknown_category",
    )


def check_categories(own: Categories, column: str, counts: Counts) -> Iterator[Notice]:
    """Refuse categories that a table cannot give the model, and warn of those that it lacks."""
    keys = Counter(map(code_of, own.names))
    if lost := [name for name in own.names if keys[code_of(name)] > 1 or code_of(name) in NO_VALUE]:
        raise unsupported(
            f"has categories of {shown(column)} that a table reads as one, or as missing: "
            f"{listed(lost, 6)}",
            "rename them, or train it on their codes",
        )
    if len(keys) > MAX_LEVELS:
        raise unsupported(
            f"has {len(keys):,} categories of {shown(column)}",
            f"train it on their codes, or on at most {MAX_LEVELS:,}",
        )
    if not _knows_any(own, counts):
        raise InvalidInputError(
            f"No value of the column {shown(column)} is among the base model's categories, "
            f"{listed(own.names, 5)}; write them as it was trained on them.",
            "unknown_category",
        )
    if unknown := counts.keys() - keys.keys():
        text = (
            f"The base model does not know some categories of {shown(column)}, and takes them as "
            f"missing: {listed(sorted(unknown), 5)}."
        )
        yield notice("base_unknown_categories", text, [column])


def about_unnamed_codes(columns: list[str], not_codes: list[str]) -> list[Notice]:
    """A notice for the columns whose categories the model knows by code alone.

    Raises an error if any of those columns hold values that are ``not_codes``.
    """
    cure = "send their codes from 0 up, as .cat.codes gave them, with an empty cell for missing"
    if not_codes:
        raise InvalidInputError(
            f"The base model's file does not name the categories of {listed(not_codes)}, as "
            f"XGBoost's before 3.1 do not; {cure}.",
            "unknown_category",
        )
    text = (
        f"The base model's file does not name the categories of {listed(columns)}, so their "
        f"values are taken as codes. If it was trained on a data frame's categories, {cure}."
    )
    return [notice("base_unnamed_categories", text, columns)] if columns else []


def _advantage_as_codes(own: Categories, low: float, high: float, counts: Counts) -> float:
    """How many more rows lie in the range that the model saw as codes than as numbers."""
    codes = {code_of(name): code for code, name in enumerate(own.names)}
    as_codes = sum(n for key, n in counts.items() if low <= codes.get(key, math.nan) <= high)
    as_numbers = sum(n for key, n in counts.items() if low <= _number(key) <= high)
    return as_codes - as_numbers if _knows_any(own, counts) else -math.inf


def _number(key: str) -> float:
    try:
        return float(key)
    except ValueError:
        return math.nan


def _knows_any(own: Categories, counts: Counts) -> bool:
    return not counts or not counts.keys().isdisjoint(map(code_of, own.names))


def _earliest(options: Iterable[Sequence[int]]) -> list[int]:
    """One input from each list of options, ascending and as low as possible, until none fits."""
    chosen: list[int] = []
    for own in options:
        if not (later := [i for i in own if not chosen or i > chosen[-1]]):
            break
        chosen.append(min(later))
    return chosen
