"""Which column of a table is each input of a base model."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, counted, listed, notice, shown
from tailwise.contract.table_options import ColumnOptions
from tailwise.runtime import ExactTrees, Predictor
from tailwise.tables import BaseInput, Plan, Schema, Table, fold_name, positions_by_name

from ._categories import Counts, about_unnamed_codes, check_categories, find_owners
from ._pretrained import Categories, Match, Pretrained, damaged

Options = TypeVar("Options", bound=ColumnOptions)
_FEW_VALUES = 64


class Columns(NamedTuple):
    """A table's columns. A model with no names takes the ``free`` columns, in order.

    The ``declared`` columns have a category type. Without ``counts``, the table holds codes
    wherever the model has categories.
    """

    names: Sequence[str]
    is_named: bool
    free: Callable[[], list[int]]
    declared: Collection[int]
    counts: Callable[[int], Counts] | None


def match_table(
    base: Pretrained, table: Table, options: ColumnOptions, frame: Any = None
) -> tuple[Match, dict[int, BaseInput]]:
    """Where a base model's inputs are in a table, and how a fit must read each of those columns.

    A model that is given the table's ``frame`` leaves the fit free to read any but its numbers.
    """
    plan = Plan(table, options)

    def free() -> list[int]:
        found = [j for j in plan.order if not plan.role(j)]
        if not len(base.scorer.inputs):
            return found if frame is None else [*range(frame.shape[1])]
        is_all = len(found) <= len(base.scorer.inputs)
        return found if is_all else [j for j in found if plan.use(j).column]

    def is_needed(j: int) -> bool:
        kind, role = table.columns[j].type, plan.role(j)
        is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_()
        return frame is None or role == "target" or (is_number and not role)

    names = [*map(str, range(len(table.names)))] if table.numbered else table.names
    found = _match(base, Columns(names, table.named, free, table.declared_categories, plan.counts))
    return found, {
        j: BaseInput(found.categories.get(j, []), i in base.categorical)
        for i, j in enumerate(found.columns)
        if is_needed(j)
    }


def with_text_as_categories(table: Table, options: Options, inputs: Collection[int]) -> Options:
    """The options, where a base model's text of few values, such as 1, 2 and 3+, is a category."""
    texts = [j for j in inputs if str(table.columns[j].type).endswith("string")]
    few = [table.names[j] for j in texts if len(table.columns[j].unique()) <= _FEW_VALUES]
    return options.model_copy(update={"categorical": [*(options.categorical or ()), *few]})


def match_array(base: Pretrained, names: list[str], is_named: bool) -> Match:
    """Where a base model's inputs are in an array, which holds categories as their codes."""
    return _match(base, Columns(names, is_named, lambda: [*range(len(names))], (), None))


def of_stored(predictor: Predictor, schema: Schema, library: str) -> Pretrained:
    """The base model of a stored version, under the names of that version's columns."""
    scorer = predictor.bulk[0].scorer
    scorer = getattr(scorer, "base", scorer)  # a regressor lies within the distribution about it
    if not isinstance(scorer, ExactTrees):
        raise damaged("the version in `like` names one, but does not hold it")
    owners = [column for column in schema.inputs for _ in column.feature_names]
    columns = [owners[j] for j in scorer.inputs]
    return Pretrained(
        library,
        replace(scorer, is_reversed=False),
        [column.name for column in columns] if schema.named else None,
        categorical={i for i, column in enumerate(columns) if column.tail == "none"},
        categories=[Categories.of_input(c.codes, i) for i, c in enumerate(columns) if c.codes],
    )


def _match(base: Pretrained, table: Columns) -> Match:
    """Find each input, or refuse the table."""
    if base.names and (table.is_named or set(base.names) <= set(table.names)):
        found, notices = _by_name(base.names, table.names), list[Notice]()
    else:
        found, notices = _by_position(base, table)
    if not table.counts:
        return Match(found, {}, notices)
    counts, names, categories = cache(table.counts), [table.names[j] for j in found], {}
    declared = [i for i, j in enumerate(found) if j in table.declared]
    owners = find_owners(base, lambda i: counts(found[i]), declared)
    for own, i in zip(base.categories, owners, strict=True):
        notices += check_categories(own, names[i], counts(found[i]))
        categories[found[i]] = own.names
    if base.hides_categories:
        unnamed = sorted(base.categorical)
        # A model with names came from a frame, whose codes start at 0.
        others = [
            i for i in unnamed if i in declared or (base.names and "0" not in counts(found[i]))
        ]
        notices += about_unnamed_codes([names[i] for i in unnamed], [names[i] for i in others])
    return Match(found, categories, notices)


def _by_name(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """The position of each wanted name among ``names``.

    A name is matched exactly; else as LightGBM writes it, with "_" for " "; else regardless of
    case.
    """
    spellings: list[Callable[[str], str]] = [
        str.strip,
        lambda name: name.replace(" ", "_"),
        lambda name: fold_name(name.replace("_", " ")),
    ]
    found: dict[str, list[int]] = {}
    for spelled in spellings:
        positions = positions_by_name([*map(spelled, names)])
        found = {name: found.get(name) or positions.get(spelled(name), []) for name in wanted}
    takers = Counter(j for name in wanted for j in found[name])
    if shared := [name for name, own in found.items() if len(own) > 1]:
        raise InvalidInputError(
            f"Several columns answer to the base model's name {shown(shared[0])}; rename the "
            "others.",
            "duplicate_column",
        )
    # Of the model's "T" and "t", only one may take the table's "t".
    lacking = [n for n, own in found.items() if not own or (takers[own[0]] > 1 and n not in names)]
    if lacking:
        raise InvalidInputError(
            f"The table has no column {listed(lacking)}, which the base model needs; its columns "
            f"are {listed(names, 20)}.",
            "missing_column",
        )
    return [found[name][0] for name in wanted]


def _by_position(base: Pretrained, table: Columns) -> tuple[list[int], list[Notice]]:
    found, width = table.free(), len(base.scorer.inputs)
    if not width:
        return found, []
    names = [table.names[j] for j in found]
    cause = "The table's columns have no names" if base.names else "The base model names no columns"
    if len(found) != width:
        raise InvalidInputError(
            f"{cause}. It takes {counted(width, 'column')}, and the table offers {len(found)}: "
            f"{listed(names, 20)}. Give just its own, in its order; for a file, list them in "
            "`features`.",
            "wrong_width",
        )
    if not (base.names or table.is_named):
        return found, []
    text = f"{cause}, so they were matched by position: {listed(base.names or names)}."
    return found, [notice("unnamed_columns", text, names, ["features"])]
