"""The arguments that have a value for each row, as columns of the rows' table."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import counted
from tailwise.contract.table_options import Label
from tailwise.fitting import check_weights
from tailwise.inputs.payload import as_plain
from tailwise.tables import Table

# By role: the column's usual name, what its values are called, and the code of an error in them.
_ROLES = {
    "target": ("y", "target", "invalid_labels"),
    "weights": ("sample_weight", "sample weight", "invalid_weights"),
    "groups": ("groups", "group value", "invalid_groups"),
}


def with_row_values(table: Table, by_role: Mapping[str, Any]) -> tuple[Table, dict[str, str]]:
    """The table with a column for each role's values; and the options that name those columns.

    Weights and groups may be the name of a column that the table has.
    """
    names = {}
    for role, given in by_role.items():
        if isinstance(given, str) and role != "target":
            names[role] = given
        elif given is not None or role == "target":
            own = getattr(given, "name", None)
            name = own.strip() if isinstance(own, str) and own.strip() else _ROLES[role][0]
            table = table.with_column(name, _values(role, given, table.n_rows))
            names[role] = table.names[-1]
    return table, names


def _values(role: str, given: Any, n_rows: int) -> list[Any]:
    if role == "weights":
        return check_weights(given, n_rows).tolist()
    _, noun, code = _ROLES[role]
    values = as_plain(given)
    if not isinstance(values, list):  # such as a range, or a frame of one column
        values = np.asarray(given, object).tolist()
    if isinstance(values, list) and not set(map(type, values)) <= {*Label.__args__, type(None)}:
        values = [as_plain(value) for value in values]
        values = [v[0] if isinstance(v, list) and len(v) == 1 else v for v in values]
    if not isinstance(values, list) or len(values) != n_rows or list in map(type, values):
        raise InvalidInputError(
            f"The table has {counted(n_rows, 'row')}; give one {noun} for each row.", code
        )
    return values
