"""Which column of a table is each input of a base model."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from tailwise.contract.errors import InvalidInputError, counted, listed, shown
from tailwise.tables import MAX_LEVELS, NO_VALUE, code_of, fold_name

from ._pretrained import Categories, Match, Pretrained, unsupported


class Columns(NamedTuple):
    """A table's columns. A model with no names takes those that are ``free``, in order.

    ``counts`` gives how many rows of a column have each value, by its ``code_of``.
    """

    names: Sequence[str]
    is_named: bool
    free: Callable[[], list[int]]
    counts: Callable[[int], Mapping[str, int]] | None


def match(base: Pretrained, table: Columns) -> Match:
    """Without ``counts``, the table holds codes wherever the model has categories."""
    if base.names and table.is_named:
        found, warnings = _by_name(base.names, table.names), list[str]()
    else:
        found, warnings = _by_position(base, table)
    if not table.counts:
        return Match(found, {}, warnings)
    counts, categories = cache(table.counts), {}
    for own, i in zip(base.categories, _owners(base, lambda i: counts(found[i])), strict=True):
        name, categories[found[i]] = table.names[found[i]], own.names
        _require_distinct(own.names, name)
        if (share := _known_share(own, counts(found[i]))) == 0:
            raise InvalidInputError(
                f"No value of the column {shown(name)} is among the base model's categories, "
                f"{listed(own.names, 5)}; write them as it was trained on them.",
                "unknown_category",
            )
        if share < 1:
            unknown = counts(found[i]).keys() - set(map(code_of, own.names))
            warnings.append(
                f"The base model does not know some categories of {shown(name)}, and takes them "
                f"as missing: {listed(sorted(unknown), 5)}."
            )
    return Match(found, categories, warnings)


def _by_name(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """By the very name; else as LightGBM writes it, with "_" for " "; else regardless of case."""
    spellings: list[Callable[[str], str]] = [
        str.strip,
        lambda name: name.replace(" ", "_"),
        lambda name: fold_name(name.replace("_", " ")),
    ]
    found: dict[str, list[int]] = {}
    for spelled in spellings:
        positions: dict[str, list[int]] = {}
        for j, name in enumerate(names):
            positions.setdefault(spelled(name), []).append(j)
        found = {name: found.get(name) or positions.get(spelled(name), []) for name in wanted}
    takers = Counter(j for name in wanted for j in found[name])
    if shared := [name for name, own in found.items() if len(own) > 1]:
        raise InvalidInputError(
            f"Several columns answer to the base model's name {shown(shared[0])}; rename the "
            "others.",
            "duplicate_column",
        )
    # Of the model's "T" and "t", only one may take the table's "t".
    lacking = [n for n, own in found.items() if not own or (takers[own[0]] > 1 and n not in names)]
    if lacking:
        raise InvalidInputError(
            f"The table has no column {listed(lacking)}, which the base model needs; its columns "
            f"are {listed(names, 20)}.",
            "missing_column",
        )
    return [found[name][0] for name in wanted]


def _by_position(base: Pretrained, table: Columns) -> tuple[list[int], list[str]]:
    found, width = table.free(), len(base.scorer.inputs)
    names = [table.names[j] for j in found]
    cause = "The table's columns have no names" if base.names else "The base model names no columns"
    if len(found) != width:
        raise InvalidInputError(
            f"{cause}. It takes {counted(width, 'column')}, and the table offers {len(found)}: "
            f"{listed(names, 20)}. Give just its own, in its order; for a file, list them in "
            "`features`.",
            "wrong_width",
        )
    if not (base.names or table.is_named):
        return found, []
    return found, [f"{cause}, so they were matched by position: {listed(base.names or names)}."]


def _owners(base: Pretrained, counts: Callable[[int], Mapping[str, int]]) -> list[int]:
    """The input that each list of categories belongs to. They keep their order."""
    if all(len(own.inputs) == 1 for own in base.categories):
        return [own.inputs[0] for own in base.categories]
    fitting = [
        [i for i in own.inputs if _known_share(own, counts(i)) > 0] or own.inputs
        for own in base.categories
    ]
    for options in ([[i for i in own if i in base.categorical] for own in fitting], fitting):
        earliest = _earliest(options)
        latest = _earliest([-i for i in own] for own in reversed(options))
        if len(earliest) == len(options) and earliest == [-i for i in reversed(latest)]:
            return earliest
    raise unsupported(
        "lists categories without saying which columns they belong to, and the table does not "
        f"settle that: {listed([own.names[:3] for own in base.categories], 3)}",
        "check those columns, or train it on their codes",
    )


def _earliest(options: Iterable[Sequence[int]]) -> list[int]:
    """The least ascending choice of one from each, as far as there is one."""
    chosen: list[int] = []
    for own in options:
        if not (later := [i for i in own if not chosen or i > chosen[-1]]):
            break
        chosen.append(min(later))
    return chosen


def _known_share(categories: Categories, counts: Mapping[str, int]) -> float:
    known = sum(counts.get(key, 0) for key in set(map(code_of, categories.names)))
    return known / sum(counts.values()) if counts else 1.0


def _require_distinct(categories: list[str], column: str) -> None:
    """In a table, letter case and stray spaces do not count, and "N/A" is no value at all."""
    keys = Counter(map(code_of, categories))
    if lost := [
        name for name in categories if keys[code_of(name)] > 1 or code_of(name) in NO_VALUE
    ]:
        raise unsupported(
            f"has categories of {shown(column)} that a table reads as one, or as missing: "
            f"{listed(lost, 6)}",
            "rename them, or train it on their codes",
        )
    if len(keys) > MAX_LEVELS:
        raise unsupported(
            f"has {len(keys):,} categories of {shown(column)}",
            f"train it on their codes, or on at most {MAX_LEVELS:,}",
        )
