"""How a fit uses each column of a table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, listed, notice, shown
from tailwise.contract.table_options import ColumnOptions, Marker, Side
from tailwise.core.sides import choose_side

from .._arrays import is_number, is_text
from .._table import Table, is_plain
from ._column import COMPACT_DATE, ISO_DATE, MAX_CATEGORIES, Column, about_unit
from ._indicators import count_indicated, most_indicated, rank_codes
from ._kinds import NUMERIC, Kind, is_mostly, kind_of
from ._levels import MAX_LEVELS, as_text, code_of, read_levels, require_few_levels
from ._missing import markers_by_column
from ._numbers import about_thousands, read_numbers
from ._target import TableTask

_UNNAMED = re.compile(r"Unnamed: \d+|__index_level_\d+__")
_REASONS = {
    "id": "it looks like an id",
    "date": "it holds dates or times",
    "text": "it is free text",
    "empty": "it is empty",
    "other": "it holds neither numbers nor text",
}


@dataclass(frozen=True)
class Use:
    """A column's part in a fit. It has a ``column`` if it is a feature."""

    role: str  # feature, target, weights, groups, time, ignored or left out
    column: Column | None = None
    reason: str | None = None
    notices: list[Notice] = field(default_factory=list)


class BaseInput(NamedTuple):
    """A column that a base model takes: by the ``codes`` of its categories, or else as numbers."""

    codes: list[str]
    is_categorical: bool


class Plan:
    """The options, with every column that they name looked up.

    ``earlier`` is what an earlier version inferred, which stands wherever it applies to this table.
    Unless the plan ``chooses_sides``, a column's side is the upper one where no option says.
    """

    def __init__(
        self,
        table: Table,
        options: ColumnOptions,
        base_inputs: Mapping[int, BaseInput] | None = None,
        task: TableTask[Any] | None = None,
        earlier: Mapping[str, Any] | None = None,
        chooses_sides: bool = True,
    ) -> None:
        self.table, self.options, self.earlier = table, options, earlier or {}
        self.base_inputs = base_inputs or {}
        self.markers = markers_by_column(table, options)
        self.features = self._find("features", options.features)
        self.categorical = self._find("categorical", options.categorical)
        self.is_exact = options.features is not None
        ignored = (j for name in options.ignore or [] for j in table.find_all(name, "ignore"))
        self.roles = dict.fromkeys(ignored, "ignored")
        named = {"weights": options.weights, "target": options.target}
        arranging = {"series": options.series, "time": options.time, "groups": options.groups}
        named = {role: name or None for role, name in arranging.items()} | named
        if (options.series or options.aggregate) and not options.horizon:
            raise InvalidInputError(
                f"`{'series' if options.series else 'aggregate'}` is an option of a forecast; set "
                "`horizon` too, or leave it out.",
                "invalid_option",
            )
        self.special = {r: table.find(n, r) for r, n in named.items() if isinstance(n, str)}
        self.roles |= {j: role for role, j in self.special.items()}
        if (j := self.special.get("series")) is not None and self.roles[j] != "series":
            raise _named_twice(table.names[j], "series", self.roles[j])
        for j in self.features:
            if self.roles.get(j) in ("target", "ignored"):
                other = "target" if self.roles[j] == "target" else "ignore"
                raise _named_twice(table.names[j], "features", other)
        terms = {"limit": options.limit, "exposure": options.exposure}
        self.terms = {role: table.find(name, role) for role, name in terms.items() if name}
        for role, j in self.terms.items():
            other = self.roles.get(j) or next(r for r in self.terms if self.terms[r] == j)
            if other not in (role, "weights") or j in self.categorical:
                other = (
                    "categorical" if j in self.categorical else other.replace("ignored", "ignore")
                )
                raise _named_twice(table.names[j], role, other)
        self.has_target = task is None or task.needs_target
        self.chooses_sides, self.default_side = chooses_sides, task.default_side if task else None
        self.chosen_sides: dict[str, Side] = {}
        self._kinds: dict[int, Kind] = {}
        sides = options.tails.items() if isinstance(options.tails, dict) else ()
        self.tails = {table.find(name, "tails"): side for name, side in sides}
        signs = (options.monotone or {}).items()
        self.monotone = {table.find(name, "monotone"): sign for name, sign in signs}

    @property
    def order(self) -> list[int]:
        """Every column, with those of ``features`` first and in its order."""
        return list(dict.fromkeys([*self.features, *range(len(self.table.names))]))

    def role(self, j: int) -> str | None:
        """The part that the options give column j, unless it may be a feature."""
        return (
            None if j in self.features else self.roles.get(j, "ignored" if self.is_exact else None)
        )

    def use(self, j: int) -> Use:
        """How column j is used, or the error that it would give."""
        use = self._use(j)
        if j in self.monotone and (not use.column or use.column.kind == "category"):
            problem = (
                "a category has no order; write it as numbers or as true and false, "
                "and name it in `tails` if its numbers look like codes"
                if use.column
                else f"it is not a feature ({use.reason or use.role}); take it out, or make it one"
            )
            raise InvalidInputError(
                f"`monotone` names {shown(self.table.names[j])}, but {problem}.", "invalid_option"
            )
        return use

    def _use(self, j: int) -> Use:
        name = self.table.names[j]
        if j in self.terms.values():
            is_exposure = j == self.terms.get("exposure")
            read_numbers(self.table, j, self.markers[j])  # which finds its unit, or a bad cell
            use = self._feature(j, "number", has_tail=not is_exposure)
            return replace(
                use,
                column=use.column and use.column.model_copy(update={"is_exposure": is_exposure}),
            )
        if j == self.special.get("series"):
            return self._feature(j, "category")
        if j in self.base_inputs:
            return self._base_input(j, *self.base_inputs[j])
        if role := self.role(j):
            return Use(role)
        kind = self.kind(j)
        is_index = bool(_UNNAMED.fullmatch(name)) or name in self.table.index_columns
        has_tail = self.tails.get(j, "none") != "none"
        if self.is_named_input(j):
            is_forced = kind in _REASONS or (has_tail and self._has_codes(j, kind))
            use = self._feature(j, read_as := self._forced(j, kind) if is_forced else kind)
            if (kind, read_as) == ("date", "category"):
                text = (
                    f"Read the dates in {shown(name)} as categories; to count them in days, write "
                    "them as 2024-01-31."
                )
                use.notices.append(notice("dates_as_categories", text, [name]))
            return use
        if kind not in _REASONS and not is_index:
            return self._feature(j, kind)
        reason = _REASONS.get(kind, "it is an index or has no name")
        cure = "" if kind in ("empty", "other") else "; name it in `features` to use it"
        text = f"Left out the column {shown(name)}, because {reason}{cure}."
        left_out = notice("column_left_out", text, [name], ["features"] if cure else [])
        return Use("left out", None, reason, [] if is_index and kind == "empty" else [left_out])

    def kind(self, j: int) -> Kind:
        """What column j holds."""
        if j in self.categorical and is_plain(self.table.columns[j]):
            return "category"
        try:
            if j not in self._kinds:
                self._kinds[j] = kind_of(self.table, j, self.markers[j])
            return self._kinds[j]
        except InvalidInputError as error:
            if error.code != "bad_cell":
                raise
            cure = " If the column is not numeric, name it in `categorical` or `ignore`."
            raise InvalidInputError(error.message + cure, error.code) from None

    def add_markers(self, j: int, markers: Sequence[Marker]) -> None:
        """Read these as missing in column j too, which may change its kind."""
        self.markers[j] = [*self.markers[j], *markers]
        self._kinds.pop(j, None)

    def of_kind(self, *kinds: Kind) -> Iterator[int]:
        """The columns of these kinds that can be read and named, but for the target and weights."""
        taken = self.special.get("target"), self.special.get("weights")
        for j, name in enumerate(self.table.names):
            with suppress(InvalidInputError):
                if j not in taken and self.table.look_up(name) == j and self.kind(j) in kinds:
                    yield j

    def earlier_column(self, option: str) -> str | None:
        """The column that an earlier version took for an option, if it has no other part here."""
        name = self.earlier.get(option)
        j = self.table.look_up(name) if isinstance(name, str) else None
        return None if j is None or j == self.special.get("target") else name

    def is_named_input(self, j: int) -> bool:
        """Whether an option or a base model makes column j a feature, whatever it holds."""
        has_tail = self.tails.get(j, "none") != "none"
        named = self.features, self.categorical, self.base_inputs, self.terms.values()
        return has_tail or any(j in columns for columns in named)

    def counts(self, j: int) -> dict[str, int]:
        """How many rows of column j have each value, as a category."""
        levels = read_levels(self.table.written(j), self.markers[j], code_of)
        return dict(zip(levels.keys, levels.counts, strict=True))

    def _base_input(self, j: int, codes: list[str], is_categorical: bool) -> Use:
        """A base model's column is a feature whatever it looks like, or whatever else it is for."""
        name, role = shown(self.table.names[j]), self.role(j)
        if role in ("target", "ignored"):
            cause = "it is the target" if role == "target" else "`ignore` or `features` omits it"
            raise InvalidInputError(
                f"The base model needs the column {name}, but {cause}.", "missing_column"
            )
        if codes:
            use = self._feature(j, "category")
            column = use.column or Column.of_codes(self.table.names[j], codes)  # if it is empty
            fields = column.model_dump() | {"codes": codes, "na": self.markers[j]}
            return Use("feature", Column(**fields), None, use.notices if use.column else [])
        if (kind := self.kind(j)) != "flag":
            kind = self._forced(j, kind)
        if kind not in ("number", "flag"):
            raise InvalidInputError(
                f"The base model takes the column {name} as numbers, and the table's is a {kind}; "
                "encode it as it was for training.",
                "invalid_column",
            )
        is_declared = j in self.categorical or j in self.table.declared_categories
        return self._feature(j, kind, has_tail=not (is_categorical or is_declared))

    def _feature(self, j: int, kind: Kind, has_tail: bool = True) -> Use:
        name, markers = self.table.names[j], self.markers[j]
        self.table.look_up(name)  # refuses a name that two columns share
        tail = self.tails.get(j) or (self._side(j) if kind == "number" and has_tail else "none")
        if kind == "category" and tail != "none":
            raise InvalidInputError(
                f"`tails` names {shown(name)}, but a category has no tail; take it out.",
                "invalid_option",
            )
        if kind == "category":
            return self._category(j, markers)
        fields = {"name": name, "kind": kind, "tail": "none" if kind == "flag" else tail}
        unit = self.table.notation.units.get(j, "")
        notices = about_thousands(self.table, j) + ([about_unit(name, unit)] if unit else [])
        column = Column.model_validate(fields | {"na": markers, "unit": unit})
        return Use("feature", column, None, notices)

    def _side(self, j: int) -> Side:
        """The extreme side of a column of numbers which `tails` does not name."""
        name, tails = self.table.names[j], self.options.tails
        if isinstance(tails, str):
            return tails
        if not self.chooses_sides:
            return "upper"
        if (side := self.earlier.get("tails", {}).get(name)) is None:
            side = choose_side(
                name, read_numbers(self.table, j, self.markers[j]), self.default_side
            )
        return self.chosen_sides.setdefault(name, side)

    def _has_codes(self, j: int, kind: Kind) -> bool:
        """Whether column j is a category that holds numbers, though no option says so."""
        is_inferred = kind == "category" and j not in self.categorical
        return is_inferred and is_mostly(self.table.written(j), NUMERIC, self.markers[j])

    def _find(self, option: str, names: list[str] | None) -> dict[int, None]:
        return dict.fromkeys(self.table.find(name, option) for name in names or [])

    def _forced(self, j: int, kind: Kind) -> Kind:
        """The kind of a column that is used although it would have been left out."""
        cells = self.table.columns[j]
        may_be_compact = kind == "date" and j not in self.base_inputs
        if may_be_compact and is_mostly(
            as_text(self.table.written(j)), COMPACT_DATE, self.markers[j]
        ):
            return "date"
        if kind == "empty" or is_number(cells):
            return "number"
        if is_mostly(cells := self.table.written(j), ISO_DATE, self.markers[j]):
            return "date"
        is_numeric = is_text(cells) and is_mostly(cells, NUMERIC, self.markers[j])
        if not is_numeric:
            return "category"
        read_numbers(self.table, j, self.markers[j])  # which finds its unit
        return "number"

    def _category(self, j: int, markers: list[Marker]) -> Use:
        name = self.table.names[j]
        require_few_levels(self.table, j, "categories", max(MAX_LEVELS, self.table.n_rows // 2))
        levels = read_levels(self.table.written(j), markers, code_of)
        if not levels.keys:
            text = f"Left out the empty column {shown(name)}."
            return Use("left out", None, "it is empty", [notice("column_left_out", text, [name])])
        notices = []
        if levels.respelled:
            text = (
                f"In column {shown(name)}, matched {listed(levels.respelled, 5)} to other "
                "categories regardless of letter case."
            )
            notices.append(notice("respelled_categories", text, [name]))
        is_guessed = levels.spellings[0].isdecimal() and j not in self.table.declared_categories
        if is_guessed and j not in self.base_inputs and self._has_codes(j, "category"):
            text = (
                f"Read the column {shown(name)} as categories, since its numbers look like codes; "
                "if they are amounts, name it in `tails`."
            )
            notices.append(notice("numbers_as_categories", text, [name], ["tails"]))
        most = MAX_LEVELS if self.has_target else MAX_CATEGORIES
        if len(levels.keys) > most:
            text = (
                f"Column {shown(name)} has {len(levels.keys):,} categories; the commonest "
                f"{most:,} are told apart, and the rest count as one."
            )
            notices.append(notice("many_categories", text, [name]))
        counts, n_rows = levels.counts, self.table.n_rows
        n_common = count_indicated(counts, self._most_indicated, n_rows, self.has_target)
        common = sorted(zip(levels.keys[:n_common], levels.spellings, strict=False))
        effects: dict[str, float] = {}
        if self.has_target:
            effects = dict.fromkeys(levels.spellings[n_common:most], 0.0)  # a fit learns them
        elif not n_common:
            effects = dict(zip(levels.spellings[:most], rank_codes(counts), strict=False))
        column = Column(
            name=name,
            kind="category",
            na=markers,
            categories=[spelling for _, spelling in common],
            effects=effects,
            keeps_zeros=True,
            commonest=levels.spellings[0],
            marks_others=not (self.has_target or effects),
        )
        return Use("feature", column, None, notices)

    @cached_property
    def _most_indicated(self) -> int:
        used = (j for j in self.of_kind("category") if self.is_named_input(j) or not self.role(j))
        counts = [[*self.counts(j).values()] for j in used]
        return most_indicated(counts, self.table.n_rows, self.has_target)


def _named_twice(column: str, first: str, second: str) -> InvalidInputError:
    return InvalidInputError(
        f"Both `{first}` and `{second}` name the column {shown(column)}; take it out of one.",
        "invalid_option",
    )
