"""A labelled table as the numbers that a fit takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import Notice
from tailwise.contract.table_options import ColumnOptions, Side
from tailwise.core.limits import about_limit, find_limit, limits_of
from tailwise.core.origin import Origin

from ._arrays import Floats, Integers
from ._schema import Schema
from ._table import Table, empty_rows
from .columns._arrangement import arrange, observe
from .columns._codes import read_codes
from .columns._column import Column
from .columns._effects import Outcomes, learn_effects
from .columns._plan import BaseInput, Plan
from .columns._sampling import about_unlabelled, read_weights
from .columns._suspects import Suspects
from .columns._target import T, TableTask, find_target
from .columns._totals import without_totals


@dataclass(frozen=True, kw_only=True)
class TrainingTable:
    """The labelled rows, in any time order. X has NaN for missing; y is as the task encodes it.

    ``served`` has the columns of X as the fitted model encodes them, with no fold held out.
    ``values`` has each of the schema's inputs as ``Column.read`` gives it.
    """

    schema: Schema
    names: list[str]  # of the columns of X
    sides: list[Side]
    X: Floats
    y: Any
    weights: Floats | None
    groups: Integers | None
    ordered: bool
    origin: Origin
    inferred: dict[str, Any]  # the options that the table decided
    served: list[Floats]
    values: list[Floats]
    monotone: list[int]  # the sign of each column of X, or 0
    notices: list[Notice]
    n_unlabelled: int = 0
    skipped_lines: Sequence[int] = ()
    # For each column of the table that is in use, the last column of X that it gives.
    last_features: dict[int, int] = field(default_factory=dict)
    roles: dict[str, int] = field(
        default_factory=dict
    )  # the columns of X of `limit` and `exposure`

    def with_limit(self, stated: str | None, earlier: str | None = None) -> Self:
        """The table with its limit, which is inferred if none is ``stated``, and notices of it."""
        names, j, inferred = self.origin.numbers, self.roles.get("limit"), {}
        if stated is None:
            columns = {k: self.X[:, k] for k in names if k not in self.roles.values()}
            j = next((k for k in columns if names[k] == earlier), None)
            j = find_limit(columns, self.y) if j is None else j
            inferred = {} if j is None else {"limit": names[j]}
        if j is None:
            return self
        notices = [
            *self.notices,
            *about_limit(names[j], self.y, limits_of(self.y, self.X[:, j]), bool(inferred)),
        ]
        roles = self.roles | {"limit": j}
        return replace(self, roles=roles, inferred=self.inferred | inferred, notices=notices)


def prepare(
    table: Table,
    options: ColumnOptions,
    labels: list[Any] | None,
    kind: TableTask[T],
    ordered: bool | None = False,
    seed: int = 0,
    base_inputs: Mapping[int, BaseInput] | None = None,
    earlier: Mapping[str, Any] | None = None,
    chooses_sides: bool = True,
) -> tuple[T, TrainingTable]:
    """Decide what each column means, and encode the rows that have a label.

    The notices include the table's own. ``ordered`` and ``seed`` are those of the fit.
    ``base_inputs`` are the columns that a base model takes. The rest are as for ``Plan``.
    """
    if labels is not None and options.target is not None:
        raise InvalidInputError("Give `labels` or `target`, not both.", "invalid_option")
    table = without_totals(table, options)
    plan = Plan(table, options, base_inputs, kind, earlier, chooses_sides)
    column = find_target(table, options.target, labels, options, kind.needs_target)
    column, codes, about_codes = read_codes(plan, column)
    task, target = kind.learn(column._replace(earlier=plan.earlier.get("classes", ())), options)
    uses = {j: plan.use(j) for j in plan.order}
    inputs = {j: use.column for j, use in uses.items() if use.column}
    notices = [*table.notices, *(w for use in uses.values() for w in use.notices)]
    if not inputs:
        reasons = [each["text"] for each in notices[:5]]
        text = (
            "No column is left to fit on; add a column of numbers, or set `horizon` to forecast "
            "the target from its own past."
        )
        raise InvalidInputError(" ".join([text, *reasons]), "no_features")
    rows = target.labelled
    empty = np.arange(0) if table.lines is None else empty_rows(table.columns)
    rows[empty] &= labels is not None
    n_unlabelled = int((~rows).sum() - (~rows[empty]).sum())
    notices += [*about_codes, *target.notices, *about_unlabelled(n_unlabelled)]

    weights, rows = read_weights(table, options.weights, options, rows, notices)
    table.limits.check_shape(int(rows.sum()), sum(len(c.feature_names) for c in inputs.values()))
    values = {j: each.read(table, j, [], [])[rows] for j, each in inputs.items()}
    observed = observe(inputs, values, target.y[rows] if kind.needs_target else None)
    arranged = arrange(plan, rows, observed, ordered)
    del observed
    order = arranged.order
    values = {j: each[order] for j, each in values.items()}
    kept = np.flatnonzero(rows)[order]
    weights = None if weights is None else weights[kept]
    outcomes = Outcomes(target.for_means()[kept], weights, arranged.groups, arranged.ordered, seed)
    rates = outcomes
    if "exposure" in plan.terms:
        rates = outcomes.of_rates(target.y[kept], values[plan.terms["exposure"]])
    suspects = Suspects(outcomes.y)
    for j, each in inputs.items():
        suspects.check(each, values[j])
    positions = {j: values[j] for j, column in inputs.items() if column.kind == "category"}
    X, learnt, served = encode_columns(inputs, values, rates)
    chosen = {"tails": plan.chosen_sides, "na": codes}
    inferred = arranged.inferred | {option: found for option, found in chosen.items() if found}

    set_aside = set(plan.special.values()) - inputs.keys()
    schema = Schema(
        inputs=learnt,
        named=table.named,
        layout=[name for j, name in enumerate(table.names) if j not in set_aside],
        target=column.name if options.target is not None else None,
        target_na=list(column.markers),
    )
    signs = [plan.monotone.get(j, 0) for j, column in inputs.items() for _ in column.feature_names]
    ends = np.cumsum([len(column.feature_names) for column in learnt]) - 1
    last_features = dict(zip(inputs, ends.tolist(), strict=True))
    training = TrainingTable(
        schema=schema,
        names=schema.feature_names,
        sides=schema.feature_tails,
        X=X,
        y=target.y[kept],
        weights=weights,
        groups=arranged.groups,
        ordered=arranged.ordered,
        origin=Origin(schema.number_features, column.name, table.place, kept),
        inferred=inferred,
        served=served,
        values=[positions.get(j, X[:, k]) for j, k in last_features.items()],
        monotone=signs,
        notices=[*notices, *arranged.notices, *suspects.notices()],
        n_unlabelled=n_unlabelled,
        skipped_lines=table.skipped_lines,
        last_features=last_features,
        roles={role: last_features[j] for role, j in plan.terms.items()},
    )
    if kind.is_numeric:
        training = training.with_limit(options.limit, plan.earlier.get("limit"))
    return task, training


def encode_columns(
    inputs: dict[int, Column], values: dict[int, Floats], outcomes: Outcomes
) -> tuple[Floats, list[Column], list[Floats]]:
    """X, the columns with what they learnt from the target, and X as served."""
    X = np.empty((len(outcomes.y), sum(len(column.feature_names) for column in inputs.values())))
    end, learnt, held_out = 0, [], {}
    encoded = {j: column for j, column in inputs.items() if column.has_effects_to_learn}
    with_effects = learn_effects([*encoded.values()], [values[j] for j in encoded], outcomes)
    for j, column in inputs.items():
        if j in encoded:
            column, held_out[end + len(column.categories)] = next(with_effects)
        end = column.fill(X, end, values.pop(j))
        learnt.append(column)
    served = [column.copy() if k in held_out else column for k, column in enumerate(X.T)]
    for feature, effects in held_out.items():
        X[:, feature] = effects
    return X, learnt, served
