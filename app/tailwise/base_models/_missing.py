"""The value that XGBoost takes as missing, which its file does not record.

It is zero for a model that learnt from a sparse matrix, whose absent entries XGBoost takes as
missing, and otherwise whatever was given as ``missing``.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.core.arrays import Flags, Floats
from tailwise.core.missing_codes import missing_codes
from tailwise.runtime import ExactTrees

from ._pretrained import Pretrained
from ._thresholds import last_rounding_below, last_rounding_to

# By how many standard errors the target must favour a value as missing, given what the trees show.
# It cannot overrule a strong sign, since an overfitted model may do better when it is misread.
_STRONG_SIGN, _SIGN, _WEAK_SIGN, _NO_SIGN, _DISPROOF = -math.inf, -2.0, 2.0, 3.0, math.inf


def with_missing(scorer: ExactTrees, value: float) -> ExactTrees:
    """The trees, with this value missing in every column, as XGBoost compares it: in float32."""
    with np.errstate(over="ignore"):
        marker = np.float32(value)
    ends = (0, 0) if math.isnan(value) else (last_rounding_below(marker), last_rounding_to(marker))
    return replace(scorer, absent=np.full(scorer.absent.shape, ends, np.float64))


def settle_missing(
    base: Pretrained, stated: float | str | None, X: Floats, y: Flags | Floats
) -> tuple[Pretrained, float | str | None]:
    """The model with the ``stated`` value as missing, and the option for its card.

    If neither the option nor the model gives a value, and the rows point to one, this asks for it.
    ``y`` flags a classifier's positive rows, or is a regressor's target in its own units.
    """
    own = _own_value(base.scorer)
    if base.library != "XGBoost":
        if stated not in (None, "nan" if own is None else own):
            raise InvalidInputError(
                f"base_missing is for XGBoost, and a {base.library} model knows which values it "
                "takes as missing; leave it out.",
                "invalid_option",
            )
        return base, stated
    if stated is not None:
        return replace(base, scorer=with_missing(base.scorer, float(stated))), stated
    for value in _candidates(X[:, base.scorer.inputs]) if own is None else ():
        if _seems_missing(base, value, X, y):
            cause = "a sparse matrix, such as OneHotEncoder gives, or " * (value == 0)
            raise InvalidInputError(
                f"The base model seems to take {value} as missing, which XGBoost does not record. "
                f"If it was trained with {cause}missing={value}, set base_missing={value}. If "
                f"{value} was an ordinary value, set base_missing=nan.",
                "ambiguous_missing",
            )
    return base, own


def _own_value(scorer: object) -> float | None:
    """The value, other than NaN, that the trees take as missing already."""
    for low, high in scorer.absent.tolist() if isinstance(scorer, ExactTrees) else ():
        if -math.inf < low < high < math.inf:
            return 0.0 if low < 0 <= high else float(str(np.float32((low + high) / 2)))
    return None


def _candidates(X: Floats) -> Iterator[float]:
    """The usual values of XGBoost's ``missing`` that the columns hold."""
    codes = (code for column in X.T for code in missing_codes(column, known=[-1]))
    return (value for value in dict.fromkeys([*codes, 0]) if value in X)


def _seems_missing(base: Pretrained, value: float, X: Floats, y: Flags | Floats) -> bool:
    """Whether taking the value as missing changes the answers, and the evidence favours that."""
    needed = [*_evidence_needed(base, value, X)]
    if _DISPROOF in needed:
        return False
    as_value, as_missing = base.scorer(X)[:, 0], with_missing(base.scorer, value)(X)[:, 0]
    gains = _losses(base, as_value, y) - _losses(base, as_missing, y)
    error = gains.std() / math.sqrt(len(y))
    return bool(error and gains.mean() / error > min(needed, default=_NO_SIGN))


def _evidence_needed(base: Pretrained, value: float, X: Floats) -> Iterator[float]:
    """What the target must show, by the splits of each column that holds the value.

    Trees that part a flag's or a count's zeros from its next value have met them as numbers, which
    settles it. Trees have met missing values if they split a flag without parting it, or send such
    values now left and now right. That means little where the column has gaps to account for it.
    """
    inputs, cuts, missing_left = base.scorer.splits()
    for i in {*inputs.tolist()} - {*base.categorical}:
        column, own = X[:, base.scorer.inputs[i]], inputs == i
        distinct, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        if value not in distinct or len(distinct) < 2:
            continue
        has_gaps, is_flag = counts.sum() < len(column), len(distinct) == 2 and counts[1] > 2
        is_count = distinct[1] == 1 and not (distinct % 1).any()
        is_parted = 1 in distinct.searchsorted(cuts[own], "right")
        if is_parted and value == distinct[0] == 0 and (is_flag or is_count):
            yield _DISPROOF
        elif is_flag and not is_parted:
            yield _WEAK_SIGN if has_gaps else _STRONG_SIGN
        # Zeros are everywhere, but one code is rare enough to answer for the splits of any column.
        elif len(np.unique(missing_left[own] if value == 0 else missing_left)) == 2:
            yield _WEAK_SIGN if has_gaps else _STRONG_SIGN if value else _SIGN


def _losses(base: Pretrained, outputs: Floats, y: Flags | Floats) -> Floats:
    """Squared errors. A classifier's file names no class, so it takes the one that fits better."""
    if base.is_regressor:
        return (outputs - y) ** 2
    return min((outputs - y) ** 2, (1 - outputs - y) ** 2, key=np.sum)
