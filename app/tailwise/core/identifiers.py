"""Whether a column of whole numbers identifies rows or subjects, by its name and its values."""

import re

import numpy as np

from .arrays import Floats

ID_WORDS = {"id", "uuid", "guid"}
SERIAL_WORDS = {"no", "nr", "nbr", "num", "number", "key", "index", "idx", "ref", "row", "serial"}
_SUBJECTS = (
    "acc(oun)?t|borrower|case|client|contract|cust(omer)?|device|emp(loyee)?|firm|household|member"
    "|participant|patient|person|pol(icy)?|policyholder|student|subject|user"
)
# These match a name's words run together, as they are in IDpol and CASENUM.
_OF_A_SUBJECT = re.compile(
    rf"id({_SUBJECTS})|({_SUBJECTS}|claim|loan|order)(id|no|nr|nbr|num|number|key|ref)|mrn|ssn"
)
_A_SUBJECT = re.compile(rf"({_SUBJECTS})(code|name)?|({_SUBJECTS})?email")
_OF_ANYTHING = re.compile(r"id.+|.{2,}(?<!pa)(?<!b)id|.{2,}(no|nr|nbr|num|number|key|ref)")
FEWEST_IDS = 20
# A number that repeats is a week, an age or the like, unless it has more values than this.
MOST_CODES = 64


def words_of(name: str) -> list[str]:
    """The words of a column's name, in lower case."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return words[:-1] if words[1:][-2:] == ["to", "date"] else words  # "paid to date" is an amount


def names_subjects(words: list[str]) -> bool:
    """Whether a column of this name, if it has many values, says who or what each row is about."""
    name = "".join(words)
    return bool(
        ID_WORDS & {*words[:1]} or _OF_A_SUBJECT.fullmatch(name) or _A_SUBJECT.fullmatch(name)
    )


def is_identifier(words: list[str], values: Floats, is_first: bool) -> bool:
    """Whether whole numbers, with none missing, are ids.

    Ids are handed out in turn, so they are spread flat or stand in order. The less a name says,
    the more the values must: where it only hints at ids, none of them may repeat.
    """
    if ID_WORDS & {*words[-1:]} or (ID_WORDS & {*words[:1]} and is_even(values)):
        return True
    name, n_distinct = "".join(words), len(np.unique(values))
    is_unique = n_distinct == len(values) >= FEWEST_IDS
    if not is_unique and n_distinct <= MOST_CODES:
        return False
    is_in_turn = is_flat(values) or (_is_monotone(values) and is_even(values))
    has_no_tail = is_even(values) or values.max() / 100 < values.min()  # even in several series
    if (_OF_A_SUBJECT.fullmatch(name) and has_no_tail) or (names_subjects(words) and is_in_turn):
        return True
    return is_unique and bool(
        (SERIAL_WORDS & {*words[-1:]} and is_even(values))
        or (_OF_ANYTHING.fullmatch(name) and is_in_turn)
        or (is_first and _is_counter(values))
    )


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
