"""How a fit uses each column of a table."""

import re
from dataclasses import dataclass, field

from tailwise.contract.errors import InvalidInputError, listed, shown
from tailwise.contract.table_options import ColumnOptions, Marker, Side

from .._arrays import is_number, is_text
from .._table import Table, is_plain
from ._column import ISO_DATE, MAX_CATEGORIES, Column
from ._kinds import NUMERIC, Kind, is_mostly, kind_of
from ._levels import read_levels, require_few_levels
from ._missing import markers_by_column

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

    role: str  # feature, target, weights, groups, ignored or left out
    column: Column | None = None
    reason: str | None = None
    warnings: list[str] = field(default_factory=list)


class Plan:
    """The options, with every column that they name looked up."""

    def __init__(self, table: Table, options: ColumnOptions) -> None:
        self.table = table
        self.markers = markers_by_column(table, options)
        self.features = self._find("features", options.features)
        self.categorical = self._find("categorical", options.categorical)
        self.is_exact = options.features is not None
        self.roles = dict.fromkeys(self._find("ignore", options.ignore), "ignored")
        named = {"groups": options.groups, "weights": options.weights, "target": options.target}
        self.special = {r: table.find(n, r) for r, n in named.items() if isinstance(n, str)}
        self.roles |= {j: role for role, j in self.special.items()}
        for j in self.features:
            if self.roles.get(j) in ("target", "ignored"):
                other = "target" if self.roles[j] == "target" else "ignore"
                raise InvalidInputError(
                    f"Both `features` and `{other}` name the column {shown(table.names[j])}; "
                    "take it out of one.",
                    "invalid_option",
                )
        tails = options.tails or "upper"
        self.tail: Side = "upper" if isinstance(tails, dict) else tails
        sides = tails.items() if isinstance(tails, dict) else ()
        self.tails = {table.find(name, "tails"): side for name, side in sides}

    @property
    def order(self) -> list[int]:
        """Every column, with those of ``features`` first and in its order."""
        return list(dict.fromkeys([*self.features, *range(len(self.table.names))]))

    def use(self, j: int) -> Use:
        """How column j is used, or the error that it would give."""
        name = self.table.names[j]
        if j not in self.features and (j in self.roles or self.is_exact):
            return Use(self.roles.get(j, "ignored"))
        self.table.look_up(name)  # refuses a name that two columns share
        kind = self.kind(j)
        is_index = bool(_UNNAMED.fullmatch(name)) or name in self.table.index_columns
        if j in self.features or j in self.categorical or self.tails.get(j, "none") != "none":
            return self._feature(j, self._forced(j, kind) if kind in _REASONS else kind)
        if kind not in _REASONS and not is_index:
            return self._feature(j, kind)
        reason = _REASONS.get(kind, "it is an index or has no name")
        cure = "" if kind in ("empty", "other") else "; name it in `features` to use it"
        warning = f"Left out the column {shown(name)}, because {reason}{cure}."
        return Use("left out", None, reason, [] if is_index and kind == "empty" else [warning])

    def kind(self, j: int) -> Kind:
        """What column j holds."""
        if j in self.categorical and is_plain(self.table.columns[j]):
            return "category"
        try:
            return kind_of(self.table, j, self.markers[j])
        except InvalidInputError as error:
            if error.code != "bad_cell":
                raise
            cure = " If the column is not numeric, name it in `categorical` or `ignore`."
            raise InvalidInputError(error.message + cure, error.code) from None

    def _feature(self, j: int, kind: Kind) -> Use:
        name, markers = self.table.names[j], self.markers[j]
        tail = self.tails.get(j, self.tail if kind == "number" else "none")
        if kind == "category" and tail != "none":
            raise InvalidInputError(
                f"`tails` names {shown(name)}, but a category has no tail; take it out.",
                "invalid_option",
            )
        if kind == "category":
            return self._category(j, markers)
        fields = {"name": name, "kind": kind, "tail": "none" if kind == "flag" else tail}
        return Use("feature", Column.model_validate(fields | {"na": markers}))

    def _find(self, option: str, names: list[str] | None) -> dict[int, None]:
        return dict.fromkeys(self.table.find(name, option) for name in names or [])

    def _forced(self, j: int, kind: Kind) -> Kind:
        """The kind of a column that is used although it would have been left out."""
        cells = self.table.columns[j]
        if kind == "empty" or is_number(cells):
            return "number"
        if is_mostly(cells := self.table.written(j), ISO_DATE, self.markers[j]):
            return "date"
        is_numeric = is_text(cells) and is_mostly(cells, NUMERIC, self.markers[j])
        return "number" if is_numeric else "category"

    def _category(self, j: int, markers: list[Marker]) -> Use:
        name = self.table.names[j]
        require_few_levels(self.table, j, "categories")
        levels = read_levels(self.table.written(j), markers)
        if not levels.keys:
            warning = f"Left out the empty column {shown(name)}."
            return Use("left out", None, "it is empty", [warning])
        warnings = []
        if levels.respelled:
            warnings.append(
                f"In column {shown(name)}, matched {listed(levels.respelled, 5)} to other "
                "categories regardless of letter case."
            )
        if len(levels.keys) > MAX_CATEGORIES:
            warnings.append(
                f"Column {shown(name)} has {len(levels.keys):,} categories; the commonest "
                f"{MAX_CATEGORIES} are told apart, and the rest count as one."
            )
        kept = sorted(zip(levels.keys[:MAX_CATEGORIES], levels.spellings, strict=False))
        categories = [spelling for _, spelling in kept]
        column = Column(name=name, kind="category", na=markers, categories=categories)
        return Use("feature", column, None, warnings)
