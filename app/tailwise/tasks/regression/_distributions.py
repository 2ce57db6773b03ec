"""Each row's distribution of the target, and all that can be asked of it.

A model's outputs are the quantiles of ``core/quantiles.py``. Any further ones are those of
``runtime.Adjustment``: the row's limit, and the mean that the row must have before that cuts it.
A forecast has two further ones instead: the spread and the level that it is relative to.

A distribution reaches k times its own mean as a compound Poisson sum would, given k times the
exposure. Its chance π of a value other than zero becomes 1 − (1 − π)^k, and the values' size grows
by the rest. A distribution that is not mostly above zero is shifted instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tailwise.core.arrays import Floats
from tailwise.core.laws import HUGE
from tailwise.core.quantiles import LOG_ODDS, PROBABILITIES, survival_at

from ._integrals import write_integrals, write_terms
from ._scale import Scale

Numbers = Sequence[float] | Floats

_M = len(PROBABILITIES)
_UNCHANGED = np.array([[1.0, 1.0, 0.0, np.inf]])
_NO_END = np.array([[np.inf]])


@dataclass(frozen=True, eq=False)
class Distributions:
    """``u`` [n, m] has the rows' quantiles on the ``scale``.

    Any ``terms`` [n, 4] change them, in this order: a factor for the values, a factor for the
    chance of a value other than zero, a shift, and a limit. Arguments of shape [l] apply to every
    row, and results have the shape [n, l].
    """

    scale: Scale
    u: Floats
    terms: Floats | None = None

    @classmethod
    def of(cls, scale: Scale, outputs: Floats) -> Self:
        """From a model's outputs."""
        if outputs.shape[1] == _M:
            return cls(scale, np.ascontiguousarray(outputs))
        if outputs.shape[1] == _M + 2:
            return cls.around(scale, outputs[:, :_M].copy(), outputs[:, -2], outputs[:, -1])
        u, terms = outputs[:, :_M].copy(), np.empty((len(outputs), 4))
        write_terms(u, outputs[:, _M:].copy(), LOG_ODDS, np.array(scale.numbers), terms)
        return cls(scale, u, terms)

    @classmethod
    def around(cls, scale: Scale, u: Floats, spread: Floats, level: Floats) -> Self:
        """Each row's level, plus its spread times a variable that has the quantiles u."""
        terms = np.tile(_UNCHANGED, (len(u), 1))
        terms[:, 0], terms[:, 2] = spread, level
        return cls(scale, u, terms)

    def __len__(self) -> int:
        return len(self.u)

    def take(self, rows: Any) -> Self:
        """Some of the rows."""
        return type(self)(
            self.scale, self.u[rows], None if self.terms is None else self.terms[rows]
        )

    def for_rows(self, rows: Any) -> Self:
        """As ``take``, but one distribution that is for every row stays as it is."""
        return self.take(rows) if len(self) > 1 else self

    def quantiles(self, probabilities: Numbers) -> Floats:
        """The values that each row stays at or below, with these probabilities."""
        if self.terms is None:
            return self.scale.quantiles(self.u, probabilities)
        factor, share, shift, limit = self._columns
        wanted, share = np.asarray(probabilities, np.float64), np.maximum(share, 1 / HUGE)

        def at(levels: Floats) -> Floats:
            return self.scale.quantiles(self.u, levels.clip(1e-16, 1 - 1e-16), factor)

        values = np.maximum(at(1 - (1 - wanted) / share), 0) * (1 - wanted < share)
        if self.scale.lowest < 0:
            values += np.minimum(at(wanted / share), 0) * (wanted <= share)
        return np.minimum(values + shift, limit)

    def exceedance(self, levels: Numbers) -> Floats:
        """The probability of a value above each level."""
        scale, (factor, share, shift, limit) = self.scale, self._columns
        x = np.asarray(levels, np.float64) - shift
        x = np.floor(x) if scale.whole else x
        with np.errstate(over="ignore"):
            found = survival_at(self.u, scale.transform(x / factor))
        if scale.is_truncated:
            found = np.clip(found, *(1 - PROBABILITIES[[-1, 0]]))
        found = np.where(x < scale.least(factor), 1, found * (x < scale.highest))
        if self.terms is None:
            return found
        return (share * found + (1 - share) * (x < 0)).clip(0, 1) * (np.asarray(levels) < limit)

    def mean(self) -> Floats:
        """Each row's expected value [n]. Like the next three, it is NaN where the tail has none."""
        return self.limited_means(_NO_END)[:, 0]

    def limited_means(self, caps: Floats) -> Floats:
        """The mean of min(y, cap), for caps [1 or n, l]."""
        return self._integrals(caps, True)

    def layers(self, layers: Sequence[Sequence[float]]) -> Floats:
        """The mean of min(max(y − attachment, 0), width), for each such pair."""
        ends = np.array([[end for low, width in layers for end in (low, min(low + width, HUGE))]])
        found = self._integrals(ends, False)
        return np.minimum(np.maximum(found[:, 1::2] - found[:, ::2], 0), [w for _, w in layers])

    def shortfalls(self, probabilities: Numbers) -> Floats:
        """The mean of the quantiles above each probability from 0.5 up, and else of those below."""
        wanted, values = np.asarray(probabilities, np.float64), self.quantiles(probabilities)
        found = self._integrals(np.column_stack([values, np.full(len(self), np.inf)]), False)
        past = np.maximum(found[:, -1:] - found[:, :-1], 0) / (1 - wanted)
        if (is_low := wanted < 0.5).any():
            past = np.where(
                is_low, np.minimum(self.limited_means(values) - values, 0) / wanted, past
            )
        return values + past

    @property
    def _terms(self) -> Floats:
        """The terms of each row, or one set for all."""
        return _UNCHANGED if self.terms is None else self.terms

    @property
    def _columns(self) -> Floats:
        """The four terms, each as a column."""
        return self._terms.T[:, :, None]

    def _integrals(self, ends: Floats, are_means: bool) -> Floats:
        found = np.empty((len(self), ends.shape[1]))
        given = self.u, self._terms, np.ascontiguousarray(ends, np.float64)
        write_integrals(*given, LOG_ODDS, np.array(self.scale.numbers), are_means, found)
        return found
