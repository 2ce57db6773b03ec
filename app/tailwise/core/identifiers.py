"""Whether a column of whole numbers identifies rows or subjects, by its name and its values."""

import re

import numpy as np

from .arrays import Floats

ID_WORDS = {"id", "uuid", "guid"}
SERIAL_WORDS = {"no", "nr", "nbr", "num", "number", "key", "index", "idx", "ref", "row", "serial"}
_SUBJECTS = {"account", "case", "client", "contract", "customer", "device", "employee", "firm"}
_SUBJECTS |= {"household", "member", "participant", "patient", "person", "policy", "student"}
_SUBJECTS |= {"subject", "user", "acct", "borrower", "cust", "policyholder"}
_JOINED = re.compile(r"id.+|.{2,}(id|no|nr|nbr|num|number|key|ref)")  # as in IDpol and CASENUM
_NOT_JOINED = re.compile(r".*(paid|bid)")
FEWEST_IDS = 20
# A number that repeats is a week, an age or the like, unless it has more values than this.
MOST_CODES = 64


def words_of(name: str) -> list[str]:
    """The words of a column's name, in lower case."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return words[:-1] if words[1:][-2:] == ["to", "date"] else words  # "paid to date" is an amount


def hints_at_id(words: list[str]) -> bool:
    """Whether ids often have such a name, though other columns may too."""
    first, last = "".join(words[:1]), "".join(words[-1:])
    is_joined = _JOINED.fullmatch(last) and not _NOT_JOINED.fullmatch(last)
    names_subject = first in _SUBJECTS and {"code", "name"}.issuperset(words[1:])
    return bool(first in ID_WORDS or last in SERIAL_WORDS or is_joined or names_subject)


def is_identifier(words: list[str], values: Floats, is_first: bool) -> bool:
    """Whether whole numbers, with none missing, are ids.

    Ids are handed out in turn, so they are spread flat or stand in order. That settles it for a
    column whose name hints at ids, and for a table's first column if no value repeats.
    """
    if ID_WORDS & {*words[-1:]} or (ID_WORDS & {*words[:1]} and is_even(values)):
        return True
    n_distinct = len(np.unique(values))
    if n_distinct == len(values) >= FEWEST_IDS:
        is_named = bool(SERIAL_WORDS & {*words[-1:]}) and is_even(values)
        if is_named or (is_first and _is_counter(values)):
            return True
    elif n_distinct <= MOST_CODES:
        return False
    return hints_at_id(words) and (is_flat(values) or (_is_monotone(values) and is_even(values)))


def may_be_identifier(values: Floats) -> bool:
    """Whether whole numbers look like ids, whatever their column's name and place."""
    is_unique = len(np.unique(values)) == len(values) >= FEWEST_IDS
    return is_unique and (_is_counter(values) or (len(values) > MOST_CODES and is_flat(values)))


def is_even(values: Floats) -> bool:
    """Whether no value lies far from the rest, as one does in any heavy tail."""
    low, lower, upper, high = np.quantile(values / 8, [0, 0.25, 0.75, 1])  # no overflow
    return bool(max(high - upper, lower - low) <= 2 * (upper - lower))


def is_flat(values: Floats) -> bool:
    """Whether the values fill their range about as a uniform law does, with no thin ends."""
    low, lower, upper, high = np.quantile(values / 8, [0, 0.1, 0.9, 1])
    return bool(max(high - upper, lower - low) < 0.18 * (high - low))


def _is_counter(values: Floats) -> bool:
    """Whether distinct numbers lie so close that measurements would tie, or flat and in order."""
    is_dense = np.ptp(values / 2) < max(1, len(values) / 40) * len(values)
    return bool((is_dense and is_even(values)) or (_is_monotone(values) and is_flat(values)))


def _is_monotone(values: Floats) -> bool:
    return bool((values[1:] >= values[:-1]).all() or (values[1:] <= values[:-1]).all())
