"""A base model beside a user's table or array, and the one that a stored version holds."""

from dataclasses import replace

from tailwise.contract.table_options import ColumnOptions
from tailwise.runtime import ExactTrees, Predictor
from tailwise.tables import BaseInput, Plan, Schema, Table

from ._matching import Columns, match
from ._pretrained import Categories, Match, Pretrained, damaged


def match_table(
    base: Pretrained, table: Table, options: ColumnOptions
) -> tuple[Match, dict[int, BaseInput]]:
    """Where its inputs are, and how a fit must read each of those columns."""
    plan = Plan(table, options)

    def free() -> list[int]:
        found = [j for j in plan.order if not plan.role(j)]
        is_all = len(found) <= len(base.scorer.inputs)
        return found if is_all else [j for j in found if plan.use(j).column]

    names = [*map(str, range(len(table.names)))] if table.numbered else table.names
    found = match(base, Columns(names, table.named, free, table.declared_categories, plan.counts))
    return found, {
        j: BaseInput(found.categories.get(j, []), i in base.categorical)
        for i, j in enumerate(found.columns)
    }


def match_array(base: Pretrained, names: list[str], is_named: bool) -> Match:
    """Where its inputs are in an array. As in the libraries, that holds any category's codes."""
    return match(base, Columns(names, is_named, lambda: [*range(len(names))], (), None))


def of_stored(predictor: Predictor, schema: Schema, library: str) -> Pretrained:
    """The base model of a stored version, under the names of that version's columns."""
    scorer = predictor.bulk[0].scorer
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
