"""The weights, order and groups of rows to evaluate on, which by default follow the fit."""

import numpy as np

from tailwise.contract.messages import Notice, notice, shown
from tailwise.contract.options import EvaluateOptions
from tailwise.contract.table_options import ColumnOptions
from tailwise.core.arrays import Flags, Floats
from tailwise.core.dependence import Observations
from tailwise.core.forecasts import SeriesRows
from tailwise.tables import Arrangement, Plan, Table, TargetColumn, arrange, read_weights

from ._card import stated_in
from ._model import Model


def weights_of(
    model: Model, table: Table, options: EvaluateOptions, labelled: Flags, notices: list[Notice]
) -> tuple[Floats | None, Flags]:
    """Any weight of each row, by default from the fit's column, and the rows that count."""
    given = options.weights
    if given is None:
        given = _fits_column(model, table, "weights", "all rows count alike", notices)
    weights, rows = read_weights(table, None if given == "" else given, options, labelled, notices)
    return None if weights is None else weights / weights[rows].max(), rows


def arrangement_of(
    model: Model,
    target: TargetColumn,
    table: Table,
    options: EvaluateOptions,
    rows: Flags,
    observed: Observations,
    notices: list[Notice],
) -> Arrangement:
    """The rows' order and groups. What is not stated is as in the fit, or else inferred."""
    fitted, ordered, stated = stated_in(model.card), options.ordered, {}
    if ordered is None and not options.time and fitted.get("ordered") is False:
        ordered = False
    effects = {"groups": "the intervals may be too narrow", "time": "its own order is taken"}
    for option, effect in effects.items():
        if (name := getattr(options, option)) is not None or fitted.get(option) == "":
            stated[option] = name or ""
        else:
            _fits_column(model, table, option, effect, notices)
    name = target.name if target.table is table else None
    columns = ColumnOptions(na=options.na, target=name, **stated)
    arranged = arrange(Plan(table, columns, earlier=model.card["options"]), rows, observed, ordered)
    notices += arranged.notices
    return arranged


def in_time_order(rows: SeriesRows) -> Arrangement:
    """The arrangement of the rows of any number of series."""
    return Arrangement(np.lexsort((rows.position, rows.time)), None, True, {}, [])


def _fits_column(
    model: Model, table: Table, option: str, effect: str, notices: list[Notice]
) -> str | None:
    """Any column that the fit had for an option, or a notice that this table lacks it."""
    if not (name := model.card["options"].get(option)) or not isinstance(name, str):
        return None
    if table.look_up(name) is None:
        text = f"The table lacks the fit's {option} column, {shown(name)}, so {effect}."
        notices.append(notice("column_absent", text, [name], [option]))
        return None
    return name
