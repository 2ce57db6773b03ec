"""Checks on what the user hands to an estimator."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from tailwise.contract.errors import InvalidInputError, refusing
from tailwise.core.arrays import Floats, Integers
from tailwise.core.folds import renumbered
from tailwise.core.margins import NONE, SIDES
from tailwise.inputs.arrays import estimator_input, masked_as_nan, require_labelled

Tails = str | Sequence[str] | Mapping[Any, str] | None
Monotone = Sequence[int] | Mapping[Any, int] | None

_UNSET = -1


# scikit-learn's test for infinities begins with a sum, which huge finite values may overflow.
@np.errstate(over="ignore", invalid="ignore")
def check_table(estimator: BaseEstimator, X: ArrayLike, *y: ArrayLike, reset: bool = True) -> Any:
    """X as a C-ordered array, with any y. Unless ``reset``, it has the columns of the fit."""
    if not reset:
        check_is_fitted(estimator)
    require_labelled(*y)
    with refusing("invalid_table"), estimator_input(estimator, X, reset) as table:
        form = {"dtype": np.float64, "order": "C", "ensure_all_finite": "allow-nan"}
        return validate_data(estimator, table, *y, reset=reset, **form)


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not among the choices."""
    if not isinstance(value, str) or value not in choices:
        raise InvalidInputError(
            f"{option}={value!r} is unknown; choose one of {', '.join(choices)}.", "invalid_option"
        )


def is_fitted(estimator: Any) -> bool:
    """Whether the object is a scikit-learn estimator that has been fitted."""
    try:
        check_is_fitted(estimator)
    except (NotFittedError, TypeError):  # the second for one that has no ``fit``
        return False
    return True


def column_names(estimator: BaseEstimator, columns: Sequence[str] | None = None) -> list[str]:
    """A data frame's own names, else those given, else x0, x1, …"""
    width = estimator.n_features_in_
    names = getattr(estimator, "feature_names_in_", columns)
    if names is None:
        return [f"x{j}" for j in range(width)]
    if len(names) != width:
        raise InvalidInputError(
            f"There are {len(names)} names for {width} columns; give one each.", "invalid_option"
        )
    return list(names)


def check_tails(
    tails: Tails,
    names: list[str],
    categories: Sequence[int] = (),
    choose: Callable[[int], str] = lambda j: "upper",
) -> Integers:
    """The side of each column, as a code of ``SIDES``. Categories have none unless given one.

    Where ``tails`` does not say, the side is what ``choose`` gives for the column's position.
    """
    sides = np.full(len(names), _UNSET)
    if isinstance(tails, str):
        check_choice("tails", tails, SIDES)
        sides[:] = SIDES[tails]
    sides[list(categories)] = NONE
    if not (tails is None or isinstance(tails, str)):
        for j, side in by_position("tails", tails, names, "one side, a dict, or a side"):
            check_choice("tails", side, SIDES)
            sides[j] = SIDES[side]
    for j in np.flatnonzero(sides == _UNSET).tolist():
        sides[j] = SIDES[choose(j)]
    return sides


def check_monotone(monotone: Monotone, names: list[str]) -> Integers | None:
    """Each column's sign, or None if no column has one."""
    signs = np.zeros(len(names), np.int64)
    given = {} if monotone is None else monotone
    for j, sign in by_position("monotone", given, names, "a dict, or a sign"):
        if isinstance(sign, bool) or np.ndim(sign) or sign not in (-1, 0, 1):
            raise InvalidInputError(
                f"monotone gives {sign!r} for the column {names[j]!r}; give 1 if the output must "
                "never fall as the column grows, or -1 if it must never rise.",
                "invalid_option",
            )
        signs[j] = sign
    return signs if signs.any() else None


def by_position(option: str, given: Any, names: list[str], forms: str) -> Iterator[tuple[int, Any]]:
    """The entries of a dict by column name or position, or of a sequence with one for each."""
    if not isinstance(given, Mapping):
        if not isinstance(given, Collection) or len(given) != len(names):
            raise InvalidInputError(
                f"{option} must be {forms} for each of the {len(names)} columns.", "invalid_option"
            )
        given = dict(enumerate(given))

    positions: dict[Any, int] = {key: j for j, name in enumerate(names) for key in (j, name)}
    if all(str(name).isdecimal() for name in names):  # a frame's integer names; a position wins
        positions = {k: j for j, name in enumerate(names) for k in (int(name), f"x{j}")} | positions
    for column, value in given.items():
        if column not in positions:
            raise InvalidInputError(
                f"{option} names the column {column!r}, which the table lacks; "
                f"give one of its names, or a position below {len(names)}.",
                "unknown_column",
            )
        yield positions[column], value


def side_names(sides: Integers) -> list[str]:
    """The name of each side's code."""
    by_code = {code: side for side, code in SIDES.items()}
    return [by_code[code] for code in sides]


def check_weights(weights: ArrayLike, n: int) -> Floats:
    """One finite, non-negative weight for each row, scaled so that the positive ones average 1.

    Only their ratios should matter, but boosting makes no split when all weights are small.
    """
    with refusing("invalid_weights"), np.errstate(over="ignore", invalid="ignore"):
        checked = check_array(
            masked_as_nan(weights), dtype=np.float64, ensure_2d=False, input_name="sample_weight"
        )
    if checked.shape != (n,):
        problem = f"There are {checked.size} sample weights for {n} rows; give one for each row."
    elif checked.min() < 0:
        problem = f"A sample weight is {checked.min():g}; weights cannot be negative."
    elif not checked.any():
        problem = "Every sample weight is zero; give some rows a positive weight."
    else:
        shares = checked / checked.max()
        return shares / shares[shares > 0].mean()
    raise InvalidInputError(problem, "invalid_weights")


def check_groups(groups: ArrayLike, n: int) -> Integers:
    """Number the groups 0, 1, … in the order in which they first appear."""
    values = np.asarray(masked_as_nan(groups))
    if values.shape != (n,):
        raise InvalidInputError(
            f"There are {values.size} group values for {n} rows; give one for each row.",
            "invalid_groups",
        )
    return renumbered(values.astype(str) if values.dtype == object else values)
