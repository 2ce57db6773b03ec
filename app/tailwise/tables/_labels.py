"""A column of labels as two classes."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from tailwise._errors import InvalidInputError
from tailwise._table_options import Label, Marker, ReadOptions
from tailwise.tables._arrays import Mask, from_values, is_text
from tailwise.tables._levels import Levels, key_of, read_levels, require_few_levels
from tailwise.tables._missing import NO_NUMBER
from tailwise.tables._table import Table
from tailwise.tables._wording import counted, listed, shown

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?", re.ASCII)


@dataclass(frozen=True)
class Classes:
    """The two classes, and which rows have them."""

    labels: list[Label]
    positive: Label
    rest: list[str]
    y: Mask
    labelled: Mask
    warnings: list[str]


def label_source(table: Table, target: str | None, labels: list[Any] | None) -> tuple[Table, int]:
    """The table and column that hold the labels, which may have come as a list."""
    if labels is None and target is None:
        raise InvalidInputError(
            f"There are no labels; give `labels`, or set `target` to one of {listed(table.names)}.",
            "missing_labels",
        )
    if labels is None:
        return table, table.find(target or "", "target")
    if len(labels) != table.n_rows:
        raise InvalidInputError(
            f"There are {counted(len(labels), 'label')} for {counted(table.n_rows, 'row')}; "
            "give one for each row, with null where it is unknown.",
            "label_count",
        )
    columns = [from_values(labels)]
    return replace(table, names=["labels"], columns=columns, typed=True, reread=None), 0


def label_markers(options: ReadOptions) -> list[Marker]:
    """The spellings of "missing" that apply to a list of labels: those for every column."""
    return options.na if isinstance(options.na, list) else []


def find_classes(
    source: Table, j: int, positive: Label | None, markers: Sequence[Marker], verbatim: bool
) -> Classes:
    """The classes of a fit. With ``verbatim``, a label such as "NA" is always a class."""
    require_few_levels(source, j, "classes")
    levels = read_levels(source.written(j), markers)
    spelled = dict(zip(levels.keys, levels.spellings, strict=True))
    absent = [] if verbatim else _absent(levels.keys, positive)
    warnings = []
    if absent:
        warnings.append(
            f"Read {listed([spelled[key] for key in absent])} as no label; if it is a class, set "
            f'na={{"{source.names[j]}": []}}.'
        )
    if levels.respelled:
        warnings.append(f"Matched the labels {listed(levels.respelled)} regardless of letter case.")
    spelled = {key: spelling for key, spelling in spelled.items() if key not in absent}
    classes = dict(zip(spelled, _typed(source, j, spelled), strict=True))
    _require_two(source, classes, levels, positive)
    chosen: Any = max(classes.values()) if positive is None else classes[key_of(positive)]
    pair: list[Any] = list(classes.values()) if len(classes) == 2 else [chosen, f"not {chosen}"]
    return Classes(
        labels=sorted(pair, key=lambda label: (isinstance(label, str), label)),
        positive=chosen,
        rest=[key for key in classes if classes[key] != chosen] if len(classes) > 2 else [],
        y=levels.among({key for key, label in classes.items() if label == chosen}),
        labelled=levels.among(classes),
        warnings=warnings,
    )


def _absent(keys: list[str], positive: Label | None) -> list[str]:
    """Those of "NA", "none" and the like that mean no label: where two classes are left."""
    doubtful = [k for k in keys if k in NO_NUMBER and (positive is None or k != key_of(positive))]
    others = [key for key in keys if key not in doubtful]
    if all(_NUMBER.fullmatch(key) for key in others) or set(others) == {"yes", "no"}:
        return doubtful
    return [key for key in doubtful if key != "none"] if len(keys) > 2 else []


def _typed(source: Table, j: int, spelled: dict[str, str]) -> list[Any]:
    """The labels in the type they were given. A text file's are typed by their look."""
    cells = source.written(j)
    if pa.types.is_floating(cells.type):
        if not all(math.isfinite(float(key)) for key in spelled):
            raise InvalidInputError("A label is infinite; give finite labels.", "infinite_value")
        return [float(key) for key in spelled]
    if pa.types.is_integer(cells.type):
        return [int(key) for key in spelled]
    by_look = is_text(cells) and (not source.typed or source.lines is not None)
    if by_look or pa.types.is_boolean(cells.type):
        if all(spelling.lower() in ("true", "false") for spelling in spelled.values()):
            return [key == "1" for key in spelled]
        if all(_NUMBER.fullmatch(key) for key in spelled):
            kind = float if any("." in key for key in spelled) else int
            return [kind(key) for key in spelled]
    return list(spelled.values())


def _require_two(
    source: Table, classes: dict[str, Any], levels: Levels, positive: Label | None
) -> None:
    found = listed(list(classes.values()))
    if not classes:
        raise InvalidInputError("No row has a label; give labels of two classes.", "missing_labels")
    if len(classes) == 1:
        raise InvalidInputError(
            f"The labels have only one class, {found}; a fit needs rows of two.", "one_class"
        )
    if positive is not None and key_of(positive) not in classes:
        raise InvalidInputError(
            f"positive={shown(positive)} is not among the labels, which are {found}.",
            "unknown_label",
        )
    if positive is None and len(classes) > 2:
        rarest = list(classes)[-1]
        place = source.place(int(np.argmax(levels.among({rarest}))))
        raise InvalidInputError(
            f"The labels have {len(classes):,} classes: {found}; the rarest, "
            f"{shown(classes[rarest])}, is in {place}. Give two classes, or set `positive` to fit "
            "one against the rest.",
            "too_many_classes",
        )
