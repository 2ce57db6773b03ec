"""Which of two classes is the positive one, where no option says."""

from collections.abc import Mapping, Sequence
from typing import Any

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import (
    Notice,
    notice,
    shown,
)
from tailwise.contract.table_options import Label
from tailwise.tables import key_of

from ._labels import in_order

# The keys of labels that answer a question, with the one for yes last. True has the key "1".
_ANSWERS = (
    ("0", "1"),
    ("-1", "1"),
    ("no", "yes"),
    ("n", "y"),
    ("f", "t"),
    ("negative", "positive"),
)
# The classes are about even if the rarer has more than this share of the rows.
_EVEN = 0.4
# The options whose meaning depends on the positive class, each with its value when it is unset.
_DEPENDENT = {"miss_cost": None, "false_alarm_rate": None, "cutoff": 0.5, "monotone": None}


def infer_positive(counts: Mapping[Any, int], options: object) -> Any:
    """Of two labels with their counts of rows: 1, true or yes, or else the rarer, or the later.

    It is an error if the classes are about even, and one of the ``options`` depends on the choice.
    """
    if (answer := _yes(counts)) is not None:
        return answer
    given = [name for name, unset in _DEPENDENT.items() if _is_set(options, name, unset)]
    if given and _are_even(counts):
        first, second = map(shown, in_order(counts))
        raise InvalidInputError(
            f"`{given[0]}` depends on which class is the event, and {first} and {second} are about "
            "equally common; set `positive` to one of them.",
            "ambiguous_label",
        )
    return min(in_order(counts)[::-1], key=counts.__getitem__)


def next_positive(
    counts: Mapping[Any, int], earlier: Sequence[Sequence[Label]], options: object
) -> tuple[Any, list[Notice]]:
    """The positive class of a new version, and notices.

    If an ``earlier`` version had these labels, its positive one, which it lists last, is kept. A
    model's probabilities then have one meaning in every version.
    """
    by_key = {key_of(label): label for label in counts}
    for labels in earlier:
        if by_key.keys() == set(keys := [*map(key_of, labels)]):
            kept, usual = by_key[keys[-1]], infer_positive(counts, None)
            text = (
                f"The positive class is {shown(kept)}, as in the model's earlier version; if the "
                f"event is {shown(usual)}, set `positive` to that."
            )
            is_unusual = kept != usual and not _are_even(counts)
            return kept, [notice("positive_kept", text, options=["positive"])] if is_unusual else []
    return infer_positive(counts, options), []


def _are_even(counts: Mapping[Any, int]) -> bool:
    return min(counts.values()) > _EVEN * sum(counts.values())


def _yes(counts: Mapping[Any, int]) -> Any:
    by_key = {key_of(label): label for label in counts}
    return next((by_key[pair[1]] for pair in _ANSWERS if by_key.keys() == set(pair)), None)


def _is_set(options: object, name: str, unset: float | None) -> bool:
    value = getattr(options, name, unset)
    return value is not None if unset is None else bool(value != unset)
