"""The column that holds the target. A task decides what its values mean."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import pyarrow as pa

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, counted, listed, notice
from tailwise.contract.table_options import ColumnOptions, Label, Marker, ReadOptions, Side
from tailwise.core.missing_codes import suspected_codes

from .._arrays import Floats, Mask, from_values, is_text
from .._notation import Notation
from .._table import Table, empty_rows
from ._column import about_unit
from ._levels import Levels, as_text, key_of, read_levels, require_few_levels
from ._missing import NO_NUMBER, markers_by_column
from ._numbers import about_thousands, is_missing, read_numbers, tidied
from ._suspects import about_missing_codes

T = TypeVar("T", covariant=True)

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?", re.ASCII)


class Target(NamedTuple):
    """Each row's target as its task encodes it, which rows have one, and notices.

    ``fit_notices`` are those that the task's fit will give, for an inspection to foresee.
    ``transformed`` is y in a form whose means say something, [n] or [n, m], if its own do not.
    """

    y: Any
    labelled: Mask
    notices: list[Notice]
    fit_notices: Sequence[Notice] = ()
    transformed: Floats | None = None

    def for_means(self) -> Floats:
        """What a category's effect, or a column that gives the target away, is measured on."""
        return self.y.astype(np.float64) if self.transformed is None else self.transformed


class TargetColumn(NamedTuple):
    """Column j of a table. With ``verbatim``, a label such as "NA" is always a class.

    ``earlier`` has the two classes of some earlier versions, each with its positive one last.
    """

    table: Table
    j: int
    markers: Sequence[Marker]
    verbatim: bool = False
    earlier: Sequence[Sequence[Label]] = ()

    @property
    def name(self) -> str:
        return self.table.names[self.j]

    def levels(self) -> Levels:
        return read_levels(self.table.written(self.j), self.markers)

    def blanks(self) -> Mask:
        """The rows whose cell is empty, but not those that have no other cell either."""
        cells = tidied(as_text(self.table.written(self.j)))
        blanks = is_missing(cells, [], usual=frozenset({"", "nan"}))
        if len(self.table.columns) > 1:
            blanks[empty_rows(self.table.columns)] = False
        return blanks

    def numbers(self) -> tuple[Floats, list[Notice]]:
        """The values, with NaN where there is none, and notices."""
        table, j = self.table, self.j
        values, name = read_numbers(table, j, self.markers), self.name
        notices = about_thousands(table, j)
        if unit := table.notation.units.get(j):
            notices.append(about_unit(name, unit))
        if codes := suspected_codes(values):
            notices.append(about_missing_codes({name: codes}))
        return values, notices

    def classes(self, kept: Sequence[Label]) -> tuple[dict[str, Any], Levels, list[Notice]]:
        """Each class by its key, the commonest first, and notices. ``kept`` are surely classes."""
        require_few_levels(self.table, self.j, "classes")
        levels, notices = self.levels(), []
        spelled = dict(zip(levels.keys, levels.spellings, strict=True))
        if absent := [] if self.verbatim else _absent(levels.keys, kept):
            text = (
                f"Read {listed([spelled[key] for key in absent])} as no label; if it is a class, "
                f'set na={{"{self.name}": []}}.'
            )
            notices.append(notice("label_as_missing", text, [self.name], ["na"]))
        if respelled := levels.respelled:
            text = (
                f"Matched the labels {listed(respelled)} regardless of letter case and trailing "
                "zeros; if they are classes of their own, rename them."
            )
            notices.append(notice("respelled_labels", text, [self.name]))
        spelled = {key: spelling for key, spelling in spelled.items() if key not in absent}
        return (
            dict(zip(spelled, _typed(self.table, self.j, spelled), strict=True)),
            levels,
            notices,
        )


class TableTask(Protocol[T]):
    """What the reading of a training table asks of a task's class."""

    @property
    def default_side(self) -> Side | None: ...

    @property
    def needs_target(self) -> bool: ...

    @property
    def is_numeric(self) -> bool: ...

    def learn(self, column: TargetColumn, options: ColumnOptions) -> tuple[T, Target]:
        """What the task learnt of the target, and the values."""


def find_target(
    table: Table,
    name: str | None,
    labels: list[Any] | None,
    options: ReadOptions,
    is_needed: bool = True,
) -> TargetColumn:
    """The column of that name, or else labels that came as a list, or else one with no values."""
    if labels is None and name is None and not is_needed:
        return TargetColumn(
            Table([""], [pa.nulls(table.n_rows)], table.limits, table.notation), 0, []
        )
    if labels is None and name is None:
        is_fit = isinstance(options, ColumnOptions)
        raise InvalidInputError(
            f"There are no labels; give `labels`, or set `target` to one of {listed(table.names)}."
            + (' To find unusual rows without any, set task="anomaly".' if is_fit else ""),
            "missing_labels",
        )
    if labels is None:
        j, na = table.find(name or "", "target"), options.na
        cleared = [n for n, markers in na.items() if markers == []] if isinstance(na, dict) else []
        markers = markers_by_column(table, options)[j]
        return TargetColumn(table, j, markers, j in map(table.look_up, cleared))
    if len(labels := table.one_each(labels)) != table.n_rows:
        raise InvalidInputError(
            f"There are {counted(len(labels), 'label')} for {counted(table.n_rows, 'row')}; "
            "give one for each row, with null where it is unknown.",
            "label_count",
        )
    notation = Notation(table.notation.stated, table.notation.usual)
    own = Table(["labels"], [from_values(labels)], table.limits, notation, lines=table.lines)
    return TargetColumn(own, 0, options.na if isinstance(options.na, list) else [])


def _absent(keys: list[str], kept: Sequence[Label]) -> list[str]:
    """The keys such as "NA" and "none" that mean no label, as they do if two classes are left."""
    doubtful = [k for k in keys if k in NO_NUMBER and k not in map(key_of, kept)]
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
