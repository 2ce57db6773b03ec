"""Which rows a model was fitted on, judged from a digest of them or from its rank tables."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, Self

import numba
import numpy as np
from numpy.typing import NDArray

from .arrays import Counts, Flags, Floats, stored
from .compiled import inlined, kernel, reads, writes
from .copies import Hashes, mixed, originals, row_hashes
from .margins import Margins

MOST_PROBES = 16
_STANDARD_ERRORS, _FEWEST_NEW = 4, 15


@dataclass(frozen=True, eq=False)
class Digest:
    """A Bloom filter of the training rows, in which each row sets ``n_probes`` bits of ``words``.

    The filter holds every training row. ``chance`` is the share of new rows that it holds too,
    because they equal a training row or because other rows set their bits. Values count as float32,
    so a row is still known when it has been saved with fewer digits.
    """

    words: Annotated[NDArray[np.uint32], stored("uint32")]
    n_probes: int
    chance: float

    @classmethod
    def of(cls, columns: Iterable[Floats], most_bytes: int) -> Self:
        """A digest of the rows, with 32 bits for each, up to ``most_bytes``.

        Copies of one record do not count as rows that are equal by chance.
        """
        hashes = _hashes(columns := [*columns])
        bits = np.zeros(32 * min(len(hashes), most_bytes // 4), np.bool_)
        n_probes = int(np.clip(math.log(2) * len(bits) / len(hashes), 1, MOST_PROBES))
        for places in _probes(hashes, n_probes, len(bits)):
            bits[places] = True
        copied = originals(columns)
        units = np.arange(len(hashes)) if copied is None else copied
        _, first, codes = np.unique(hashes, return_index=True, return_inverse=True)
        is_shared = np.bincount(codes, units != units[first][codes]) > 0
        equal = (is_shared[codes].sum() + 1) / (len(hashes) + 1)  # the new row counts too
        chance = 1 - (1 - equal) * (1 - bits.mean() ** n_probes)
        return cls(np.packbits(bits, bitorder="little").view("<u4"), n_probes, float(chance))

    def holds(self, X: Floats) -> Flags:
        """Whether each row of X [n, d] may be a training row."""
        found = np.empty(len(X), np.bool_)
        _look_up(np.ascontiguousarray(X, np.float64), self.words, self.n_probes, found)
        return found


_mixed = inlined(mixed)  # from another file, which is safe to cache since the hash never changes


@kernel(reads("float64", 2), reads("uint32"), numba.int64, writes("boolean"))
def _look_up(X: Floats, words: Any, n_probes: int, found: Flags) -> None:
    """The probes of ``_hashes`` and ``_probes``, quick enough for each recorded prediction."""
    for i in range(len(X)):
        bits, found[i] = np.uint64(0), True
        for x in X[i]:
            value = np.float64(np.float32(x)) + 0.0 if x == x else np.nan
            bits = _mixed(bits ^ np.float64(value).view(np.uint64))
        for _ in range(n_probes):
            bits = _mixed(bits)
            place = np.int64(bits % np.uint64(32 * len(words)))
            if not words[place // 32] >> place % 32 & 1:
                found[i] = False
                break


def training_rows(X: Floats, digest: Digest | None, margins: Margins, n_trained: int) -> Flags:
    """The rows of X [n, d] that match training rows, unless no more do so than would by chance."""
    if _has_same_ranks(X, margins) or (digest is None and _is_within_counts(X, margins)):
        return np.ones(len(X), np.bool_)
    found, chance = (digest.holds(X), digest.chance) if digest else _among_knots(X, margins)
    return beyond_chance(found, chance, n_trained)


def beyond_chance(found: Flags, chance: float, n_trained: int) -> Flags:
    """The rows that were ``found`` to match, or none if a new row's ``chance`` explains them."""
    usual = 2 * chance / (1 + chance)  # twice the odds, since new rows may be of the common kinds
    error = math.sqrt(usual * (1 - usual) * (1 / len(found) + 2 / max(1, n_trained)))
    return found & (found.mean() > usual + _STANDARD_ERRORS * error)


def _hashes(columns: Iterable[Floats]) -> Hashes:
    with np.errstate(over="ignore"):
        return row_hashes(column.astype(np.float32) for column in columns)


def _probes(hashes: Hashes, n_probes: int, n_bits: int) -> Iterator[Hashes]:
    for _ in range(n_probes):
        hashes = mixed(hashes)
        yield hashes % np.uint64(n_bits)


def _tables(X: Floats, margins: Margins) -> Iterator[tuple[Floats, Floats, Counts, Counts]]:
    """Each ranked column of X, with its knots and the counts below and up to them."""
    for column, (first, stop) in zip(margins.columns, pairwise(margins.starts), strict=True):
        own = slice(first, stop)
        yield X[:, column], margins.knots[own], margins.below[own], margins.upto[own]


def _whole_tables(X: Floats, margins: Margins) -> Iterator[tuple[Floats, Floats, Counts, Counts]]:
    """As ``_tables``, but only the columns whose rank tables have every training value."""
    for values, knots, below, upto in _tables(X, margins):
        if len(knots) and np.array_equal(below[1:], upto[:-1]):
            yield values, knots, below, upto


def _has_same_ranks(X: Floats, margins: Margins) -> bool:
    """Whether X is the whole training table, in any order."""
    return len(margins.knots) > 0 and all(
        np.count_nonzero(~np.isnan(values)) == upto.max(initial=0)
        and np.array_equal(np.sort(values).searchsorted(knots, "right"), upto)
        for values, knots, _, upto in _tables(X, margins)
    )


def _is_within_counts(X: Floats, margins: Margins) -> bool:
    """Whether X has no value more often than training had, although new rows would bring some."""
    expected = 0.0
    for values, knots, below, upto in _whole_tables(X, margins):
        values = np.sort(values[~np.isnan(values)])
        counts = values.searchsorted(knots, "right") - values.searchsorted(knots)
        if counts.sum() < len(values) or (counts > upto - below).any():
            return False
        expected += len(values) * np.count_nonzero(upto - below == 1) / upto[-1]
    return expected >= _FEWEST_NEW


def _among_knots(X: Floats, margins: Margins) -> tuple[Flags, float]:
    """For a model with no digest: the rows that bring no new value, and a new row's chance of that.

    By Good and Turing's estimate, a new row brings a new value as often as a training value
    occurred just once. A rank table that was thinned cannot tell.
    """
    found, chance = np.ones(len(X), np.bool_), 1.0
    for values, knots, below, upto in _whole_tables(X, margins):
        is_missing = np.isnan(values)
        found &= is_missing | np.isin(values, knots)
        is_new = np.count_nonzero(upto - below == 1) / (upto[-1] + 1) * (1 - is_missing.mean())
        chance = min(chance, 1 - is_new)
    return found, chance
