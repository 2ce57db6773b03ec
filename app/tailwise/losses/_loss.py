"""The six margin losses, accurate far into both tails."""

import math
import reprlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from tailwise.contract.errors import InvalidInputError

from ._link import Link
from ._values import Floats, number

DF_RANGE = (0.01, 1e6)


class Expansion(NamedTuple):
    """A loss to second order at each margin t: ℓ(t), −ℓ′(t) and ℓ″(t)."""

    value: Floats
    slope: Floats
    curvature: Floats


class Loss(ABC):
    """A non-negative, non-increasing function ℓ of the margin t = y·f(x).

    Get one from `get_loss`. Every method works element by element.

    Attributes
    ----------
    name, df
        The arguments of `get_loss` that give this loss.
    tail_index
        The ξ for which ℓ(at)/ℓ(t) → a^−ξ, or None for a light tail.
    vanishes_at
        The T of Theorem 1: the margin at which ℓ reaches zero, infinite except for the hinge.
    latent
        The distribution function F for which ℓ = −log F, or None if no symmetric F exists.
    """

    name: ClassVar[str]
    vanishes_at: ClassVar[float] = math.inf
    df: float | None = None

    @property
    def tail_index(self) -> float | None:
        return None

    @property
    def latent(self) -> Link | None:
        return None

    @abstractmethod
    def expand(self, t: Floats) -> Expansion:
        """Return the value, slope and curvature together, sharing their work.

        Parameters
        ----------
        t : ndarray

        Returns
        -------
        Expansion
        """

    def value(self, t: ArrayLike) -> Floats:
        """Return ℓ(t).

        Parameters
        ----------
        t : array-like

        Returns
        -------
        ndarray
        """
        with np.errstate(all="ignore"):
            return self.expand(np.asarray(t, dtype=np.float64)).value

    def derivative(self, t: ArrayLike) -> Floats:
        """Return ℓ′(t).

        Parameters
        ----------
        t : array-like

        Returns
        -------
        ndarray
        """
        with np.errstate(all="ignore"):
            return -self.expand(np.asarray(t, dtype=np.float64)).slope

    def log_value(self, t: ArrayLike) -> Floats:
        """Return log ℓ(t), which stays accurate where ℓ itself overflows or underflows.

        Parameters
        ----------
        t : array-like

        Returns
        -------
        ndarray
        """
        with np.errstate(all="ignore"):
            return self._log_value(np.asarray(t, dtype=np.float64))

    def _log_value(self, t: Floats) -> Floats:
        return np.log(self.expand(t).value)

    def __call__(self, t: ArrayLike) -> Floats:
        return self.value(t)


@dataclass(frozen=True)
class Exponential(Loss):
    """ℓ(t) = e^−t, the loss of AdaBoost."""

    name = "exponential"

    def expand(self, t: Floats) -> Expansion:
        value = np.exp(-t)
        return Expansion(value, value, value)

    def _log_value(self, t: Floats) -> Floats:
        return -t


@dataclass(frozen=True)
class Hinge(Loss):
    """ℓ(t) = max(0, 1 − t), the loss of the SVM. Its derivative at the kink is taken as 0."""

    name = "hinge"
    vanishes_at = 1.0

    def expand(self, t: Floats) -> Expansion:
        return Expansion(np.maximum(1 - t, 0), np.heaviside(1 - t, 0), np.zeros_like(t))


@dataclass(frozen=True)
class Logistic(Loss):
    """ℓ(t) = log(1 + e^−t)."""

    name, latent = "logistic", Link("logistic")

    def expand(self, t: Floats) -> Expansion:
        odds = np.exp(-np.abs(t))
        likelier = 1 / (1 + odds)
        slope = np.maximum(odds, t < 0) * likelier
        return Expansion(np.log1p(odds) - np.minimum(t, 0), slope, odds * likelier**2)

    def _log_value(self, t: Floats) -> Floats:
        return np.where(t > 40, -t, super()._log_value(t))


class _LatentLoss(Loss):
    """ℓ = −log F for a symmetric F with density f, worked out from the tail 1 − F(|t|).

    The tail is held as f times Mills' ratio (1 − F)/f, in logs, so that nothing underflows and
    the slope f/F of a badly misclassified row is no quotient of two tiny numbers.
    """

    @abstractmethod
    def _log_density_and_mills(self, s: Floats) -> tuple[Floats, Floats]:
        """Return log f(s) and log((1 − F(s))/f(s)) for s ≥ 0."""

    @abstractmethod
    def _score(self, t: Floats) -> Floats:
        """Return −f′(t)/f(t)."""

    def expand(self, t: Floats) -> Expansion:
        log_density, log_mills = self._log_density_and_mills(np.abs(t))
        log_tail = log_density + log_mills
        value = -np.where(t < 0, log_tail, np.log1p(-np.exp(log_tail)))
        slope = np.exp(np.where(t < 0, -log_mills, log_density + value))
        return Expansion(value, slope, slope * (slope + self._score(t)))

    def _log_value(self, t: Floats) -> Floats:
        log_tail = np.add(*self._log_density_and_mills(np.abs(t)))
        # −log(1 − tail) is the tail itself, to the last digit, once that is below e^−40.
        return np.where((t > 0) & (log_tail < -40), log_tail, super()._log_value(t))


@dataclass(frozen=True)
class Probit(_LatentLoss):
    """ℓ(t) = −log Φ(t)."""

    name, latent = "probit", Link("probit")

    def _log_density_and_mills(self, s: Floats) -> tuple[Floats, Floats]:
        mills = math.sqrt(math.pi / 2) * special.erfcx(s / math.sqrt(2))
        return -(s * s + math.log(2 * math.pi)) / 2, np.log(mills)

    def _score(self, t: Floats) -> Floats:
        return t


@dataclass(frozen=True)
class StudentT(_LatentLoss):
    """ℓ(t) = −log F(t) for Student's t with ν = ``df`` degrees of freedom.

    The tail index is ν, by Proposition 9; the (ν − 1)/2 of Section 5.3 is a slip.
    """

    name = "student_t"
    df: float

    @property
    def tail_index(self) -> float:
        return self.df

    @property
    def latent(self) -> Link:
        return Link("student_t", df=self.df)

    def _log_density_and_mills(self, s: Floats) -> tuple[Floats, Floats]:
        nu = self.df
        log_peak = math.log(special.poch(nu / 2, 0.5) / math.sqrt(nu * math.pi))
        log_spread = np.where(s < 1e100, np.log1p(s * s / nu), 2 * np.log(s) - math.log(nu))
        log_density = log_peak - (nu + 1) / 2 * log_spread
        log_mills = np.asarray(np.log(self._tail(s)) - log_density)
        # Far out, (1 − F)/f = (1 + s²/ν)/s · ₂F₁(½, 1; ν/2 + 1; −ν/s²). The k-th term of that
        # series is at most (2k − 1)/s² of the one before, whatever ν is.
        far = s > 30
        z = -nu / s[far] ** 2
        series = np.ones_like(z)
        for k in range(8, 0, -1):
            series = 1 + series * z * ((k - 0.5) / (nu / 2 + k))
        log_mills[far] = log_spread[far] + np.log(series / s[far])
        return log_density, log_mills

    def _tail(self, s: Floats) -> Floats:
        return np.arctan2(1, s) / math.pi if self.df == 1 else special.stdtr(self.df, -s)

    def _score(self, t: Floats) -> Floats:
        return (self.df + 1) / (t + self.df / t)


@dataclass(frozen=True)
class Cauchy(StudentT):
    """ℓ(t) = −log(½ + arctan(t)/π): Student's t with ν = 1, and so of tail index 1."""

    name = "cauchy"
    df: float = 1.0


_FIXED = {loss.name: loss for loss in (Exponential(), Logistic(), Hinge(), Probit(), Cauchy())}
LOSS_NAMES = (*_FIXED, StudentT.name)


def get_loss(loss: str | Loss, df: float | None = None) -> Loss:
    """Return the loss of that name.

    Parameters
    ----------
    loss : str or Loss
        One of ``LOSS_NAMES``.
    df : float, optional
        ``student_t`` needs it, and no other loss takes it.

    Returns
    -------
    Loss

    Examples
    --------
    >>> float(get_loss("student_t", df=2).log_value(1e6).round(3))
    -28.324
    """
    if not isinstance(loss, Loss) and not (isinstance(loss, str) and loss in LOSS_NAMES):
        raise InvalidInputError(
            f"There is no loss {reprlib.repr(loss)}; choose from {', '.join(LOSS_NAMES)}.",
            "unknown_loss",
        )
    if loss != StudentT.name:
        if df is not None:
            raise InvalidInputError(
                f"The loss {loss!r} takes no df; leave df out, or choose 'student_t'.", "invalid_df"
            )
        return loss if isinstance(loss, Loss) else _FIXED[loss]
    if df is None:
        raise InvalidInputError(
            "The student_t loss needs df, its degrees of freedom, such as df=2.", "invalid_df"
        )
    df = number(df, "df")
    if not DF_RANGE[0] <= df <= DF_RANGE[1]:
        raise InvalidInputError(
            f"df must lie between {DF_RANGE[0]} and {DF_RANGE[1]:,.0f}, not {df:g}; "
            "for a larger df choose the probit loss, which is its limit.",
            "invalid_df",
        )
    return StudentT(df)
