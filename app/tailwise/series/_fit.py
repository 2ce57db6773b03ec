"""A table of one or more series as the numbers that a fit takes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice, counted, notice
from tailwise.contract.options import FitOptions
from tailwise.core.arrays import Floats, Integers
from tailwise.core.forecasts import SeriesRows
from tailwise.core.origin import Origin
from tailwise.core.outliers import without_outliers
from tailwise.tables import (
    Column,
    Outcomes,
    Plan,
    Schema,
    Table,
    TableTask,
    TrainingTable,
    encode_columns,
    find_target,
    holds_dates,
    read_codes,
    read_weights,
    without_totals,
)

from ._clock import Clock
from ._history import Features
from ._series import Readings, Series, read_series
from ._signal import Signal
from ._times import about_inferred_time, find_dates, likeliest_times
from ._training import TrainingHistory

_FEWEST_ROWS = 20
_NOT_WITH_HORIZON = ("labels", "groups", "limit", "exposure", "monotone")


@dataclass(frozen=True, kw_only=True)
class SeriesTable(TrainingTable):
    """X has the features of the ``series``, at ``rows`` whose outcomes are y."""

    series: Series
    rows: SeriesRows


def prepare_series(
    table: Table,
    options: FitOptions,
    kind: TableTask[Any],
    seed: int,
    earlier: Mapping[str, Any] | None,
    has_base_model: bool,
) -> tuple[Any, SeriesTable]:
    """As ``tables.prepare``, for a fit with a `horizon`."""
    from ._learn import learn_series  # which imports parts of SciPy that a prediction does not need

    _check(options, kind, has_base_model)
    table = without_totals(table, options)
    plan = Plan(table, options, None, kind, earlier, chooses_sides=False)
    column = find_target(table, options.target, None, options)
    column, codes, about_codes = read_codes(plan, column)
    task, target = kind.learn(column._replace(earlier=plan.earlier.get("classes", ())), options)
    notices = [*table.notices, *about_codes, *target.notices]
    time, key = _find_time(plan, options, notices), plan.special.get("series")
    inputs = _columns(plan, time, notices)
    inputs[column.j] = Column(
        name=column.name,
        kind="number" if kind.is_numeric else "flag",
        na=[*column.markers],
        unit=table.notation.units.get(column.j, ""),
    )
    values = {
        c.name: c.read(table, j, [], []) for j, c in inputs.items() if j not in (time, column.j)
    }
    values[column.name] = np.where(target.labelled, target.y, np.nan)
    which, names = np.zeros(table.n_rows, np.int64), dict[str, str]()
    if key is not None:
        which, names = read_series(table, key, plan.markers[key])
    clock, times, offsets = _read_clock(plan, time, which)
    readings = Readings(times, offsets, which, np.arange(table.n_rows), names, values, table.place)

    layout = [name for j, name in enumerate(table.names) if j != plan.special.get("weights")]
    schema = Schema(
        inputs=[inputs[j] for j in sorted(inputs)],
        named=table.named,
        layout=layout,
        target=column.name,
    )
    numeric = {c.name: c.kind for j, c in sorted(inputs.items()) if j != time and not c.levels}
    series = Series(
        horizon=options.horizon,
        aggregate=options.aggregate or "last",
        target=column.name,
        key=None if key is None else table.names[key],
        clock=clock,
        signals={k: Signal(kind="flag" if v == "flag" else "signed") for k, v in numeric.items()},
    )
    history = TrainingHistory(series, schema, readings)
    history = history.of(**dict(series := learn_series(history)))
    schema = schema.with_inputs([_with_side(plan, each, series) for each in schema.inputs])
    notices += history.about_outliers()
    weights, kept = _training_rows(history, plan, notices)
    features = Features.of(series, schema)
    table.limits.check_shape(len(kept), len(features.names))
    X, rows = history.derive(kept)

    relative = (rows.outcome - rows.level) / rows.spread if kind.is_numeric else rows.outcome
    outcomes = Outcomes(np.arcsinh(without_outliers(relative)), weights, None, True, seed)
    own = {name: each[kept] for name, each in values.items()}
    schema, served = _with_effects(X, schema, features, own, outcomes)
    inferred = {"time": clock.column} if clock.column and not options.time else {}
    training = SeriesTable(
        schema=schema,
        names=features.names,
        sides=features.sides,
        X=X,
        y=rows.outcome.astype(target.y.dtype),
        weights=weights,
        groups=None,
        ordered=True,
        origin=Origin({}, column.name, table.place, rows.end_row),
        inferred=inferred | ({"na": codes} if codes else {}),
        served=served,
        values=[*readings.inputs(schema)[history.order].T],
        monotone=[0] * X.shape[1],
        notices=notices,
        n_unlabelled=int(np.sum(~target.labelled)),
        skipped_lines=table.skipped_lines,
        series=series,
        rows=rows,
    )
    return task, training


def _check(options: FitOptions, kind: TableTask[Any], has_base_model: bool) -> None:
    given = [f"`{name}`" for name in _NOT_WITH_HORIZON if getattr(options, name)]
    given += ["ordered=false"] * (options.ordered is False) + ["`base_model`"] * has_base_model
    if given:
        raise InvalidInputError(
            f"A forecast does not take {given[0]}; leave that out, or else `horizon`."
            + " Name the column to forecast in `target`." * (given[0] == "`labels`"),
            "invalid_option",
        )
    if options.aggregate == "sum" and not kind.is_numeric:
        raise InvalidInputError(
            'aggregate="sum" needs task="regression"; for the chance of a yes in any of the steps, '
            'set aggregate="max".',
            "invalid_option",
        )


def _find_time(plan: Plan, options: FitOptions, notices: list[Notice]) -> int | None:
    """The stated column, or an earlier version's, or the one column of dates."""
    if options.time is None:
        earlier = plan.earlier_column("time")
        if (j := plan.table.find(earlier, "time") if earlier else find_dates(plan)) is not None:
            notices.append(about_inferred_time(plan.table.names[j]))
            return j
    if not (options.time or options.ordered):
        raise InvalidInputError(
            "A forecast needs each row's time, and the table has no column of dates. Name a column "
            "of numbers in `time`, or set ordered=true if the rows run from oldest to newest.",
            "missing_time",
        )
    return plan.special.get("time")


def _columns(plan: Plan, time: int | None, notices: list[Notice]) -> dict[int, Column]:
    """The columns that a forecast takes, but for the target."""
    uses = {j: plan.use(j) for j in plan.order if j != time}
    notices += [each for use in uses.values() for each in use.notices]
    inputs = {j: use.column for j, use in uses.items() if use.column}
    if time is not None:
        kind = "date" if holds_dates(plan, time) else "number"
        fields = {"name": plan.table.names[time], "kind": kind, "na": plan.markers[time]}
        inputs[time] = Column.model_validate(fields)
    return inputs


def _read_clock(plan: Plan, j: int | None, series: Integers) -> tuple[Clock, Floats, Floats]:
    table = plan.table
    if j is None:
        return Clock(), np.zeros(table.n_rows), np.full(table.n_rows, np.nan)
    form, times, offsets = likeliest_times(plan, j, series)
    return Clock.of(table.names[j], form, times, offsets, series), times, offsets


def _with_side(plan: Plan, column: Column, series: Series) -> Column:
    """By default an amount is extreme when large, and a signed column either way."""
    if column.kind != "number" or column.name not in series.signals:
        return column
    tails, kind = plan.options.tails, series.signals[column.name].kind
    usual = tails if isinstance(tails, str) else {"amount": "upper", "signed": "both"}.get(kind)
    side = plan.tails.get(plan.table.find(column.name, "tails"), usual or "none")
    return Column.model_validate(column.model_dump() | {"tail": side})


def _training_rows(
    history: TrainingHistory, plan: Plan, notices: list[Notice]
) -> tuple[Floats | None, Integers]:
    """Any weights, and the rows whose outcome is known, in time order."""
    series, readings, options = history.series, history.readings, plan.options
    has_value = ~np.isnan(readings.values[series.target])
    is_lost = has_value & np.isnan(history.outcomes[0])[history.places]
    is_known = history.is_trainable[history.places]
    if (n := int(is_known.sum())) < _FEWEST_ROWS:
        raise InvalidInputError(
            f"The target is known {counted(series.horizon, 'step')} of {series.clock.name()} later "
            f"for only {counted(n, 'row')}, and a forecast needs {_FEWEST_ROWS}; send a longer "
            "series, or lower `horizon`.",
            "too_few_rows",
        )
    n_ends = series.horizon * max(1, len(readings.names))
    if (n_lost := int(is_lost.sum()) - n_ends) > 0:
        text = f"Left out {counted(n_lost, 'row')} whose outcome falls in a gap of the series."
        notices.append(notice("series_gaps", text, [series.target]))
    weights, is_known = read_weights(plan.table, options.weights, options, is_known, notices)
    rows = history.order[is_known[history.order]]
    rows = rows[np.argsort(readings.times[rows], kind="stable")]
    return None if weights is None else weights[rows], rows


def _with_effects(
    X: Floats, schema: Schema, features: Features, values: dict[str, Floats], outcomes: Outcomes
) -> tuple[Schema, list[Floats]]:
    """The schema with its categories' effects, and X as served. X gains the held-out effects."""
    categories = {k: column for k, column in enumerate(schema.inputs) if column.kind == "category"}
    own = {k: values[column.name] for k, column in categories.items()}
    encoded, learnt, served = encode_columns(categories, own, outcomes)
    places = np.flatnonzero(np.isin(features.owners, [*categories]))
    X[:, places] = encoded
    columns = dict(enumerate(X.T)) | dict(zip(places.tolist(), served, strict=True))
    inputs = dict(enumerate(schema.inputs)) | dict(zip(categories, learnt, strict=True))
    return schema.with_inputs([*inputs.values()]), [*columns.values()]
