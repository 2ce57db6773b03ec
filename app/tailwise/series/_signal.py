"""From the past values of one column to features that do not depend on its unit or its level.

An *amount* is never negative, and varies in proportion to its size. It is compared by ratios, of
cube roots so that a burst or a zero does little harm. A *signed* column is compared by differences,
in units of its recent spread. A *flag* is taken as it is.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from tailwise.core.arrays import Floats, Integers
from tailwise.core.geometry import CLIP
from tailwise.core.stored import Stored
from tailwise.core.windows import values_at, window_means

WINDOW = 128
LONGEST_PERIOD = 336  # a week of half hours

_WEIGHTS = 0.5 ** (np.arange(WINDOW)[:, None] / [3, 12, 48])
_TRUSTED = 12.0  # with less weight than this in a window, the training rows make up the rest
_MOST_SEASONS, _SEASONS_SPAN = 5, WINDOW
_TINY = 1 / CLIP

_Number = Annotated[float, Field(ge=-CLIP, le=CLIP)]
_Size = Annotated[float, Field(ge=_TINY, le=2 * CLIP)]
Named = dict[str, Floats]


class Signal(Stored):
    """A numeric column, with its ``centres`` and ``sizes`` in each training series.

    A change is from the value ``lag`` steps before, or if that is 0, from the recent mean. Within
    its ``reach``, the recent level's or spread's distance from training is a feature. Further off
    the series has shifted, and those features fade.
    """

    kind: Literal["amount", "signed", "flag"]
    lag: int = Field(1, ge=0, le=LONGEST_PERIOD)
    has_zeros: bool = False
    largest: float = Field(0.0, ge=0)
    centres: list[_Number] = Field(default=[0.0], min_length=1)
    sizes: list[_Size] = Field(default=[1.0], min_length=1)
    reach: tuple[_Size, _Size] = (CLIP, CLIP)

    def scaled(self, values: Floats) -> Floats:
        """The values on the scale on which they are compared."""
        values = values.clip(-CLIP, CLIP)
        return np.cbrt(values) if self.kind == "amount" else values

    @property
    def typical(self) -> float:
        """A usual value, in the column's own unit."""
        return float(self.pooled[1] ** 3 if self.kind == "amount" else self.pooled[0])

    @cached_property
    def usual(self) -> Floats:
        """The centres and the sizes [2, series + 1]. The last, for a new series, are NaN."""
        return np.array([[*each, np.nan] for each in (self.centres, self.sizes)])

    @cached_property
    def pooled(self) -> Floats:
        """The median centre and size."""
        return np.median([self.centres, self.sizes], axis=1)


class Summary(NamedTuple):
    """A column at some rows: its features, and what a forecast of it may be relative to.

    ``levels`` are the candidates for the level, and ``drift`` is how far the recent level and
    spread are from those of training. All are on the signal's scale.
    """

    features: Named
    levels: Named
    spread: Floats
    centre: Floats
    size: Floats
    drift: tuple[Floats, Floats]
    age: Floats  # of the latest value, in steps
    trust: Floats  # from 0 to 1, as the window fills


class Past:
    """A column's values in time order, as in ``core/windows.py``."""

    def __init__(self, signal: Signal, values: Floats, positions: Integers) -> None:
        self.signal, self.values, self.positions = signal, signal.scaled(values), positions
        self._latest = np.maximum.accumulate(np.arange(len(values)) * ~np.isnan(values))

    def summary(
        self, rows: Integers, usual: Floats, seasons: Sequence["Season"] | None = None
    ) -> Summary:
        """At m rows, whose series' centre and size [2, m] may be NaN. A target has seasons."""
        signal, is_new = self.signal, np.isnan(usual[1])
        centre, size = np.where(is_new, signal.pooled[:, None], usual)
        *means, weight = self._means(self.values, rows)
        latest, age = self._held(rows)
        before = [self._held(rows, k)[0] for k in (1, 2)]
        trust = np.minimum(weight / _TRUSTED, 1)
        steps = [latest, *before], means
        if signal.kind == "flag":
            names = "", "1 before", "2 before", "short mean", "medium mean", "long mean"
            features = dict(zip(names, [latest, *before, *means], strict=True))
            features |= {f"period {each.period}": each.usual for each in seasons or ()}
            return Summary(
                features, {"latest": latest}, size, centre, size, (centre, centre), age, trust
            )
        if signal.kind == "amount":
            size = np.where(is_new & (means[2] > 0), means[2], size)
            found = self._amount(rows, *steps, _between(size, means[2], trust), size, seasons)
        else:
            spreads = self.spreads(rows)
            centre = np.where(is_new & (weight > 0), means[2], centre)
            size = np.where(is_new & (spreads[2] > 0), spreads[2], size)
            spreads = [_between(size, each, trust) + 1e-6 * size for each in spreads]
            found = self._signed(*steps, spreads, centre, size, seasons)
        features, levels, spread, drift = found
        levels = {k: np.where(np.isnan(v), levels["usual"], v) for k, v in levels.items()}
        return Summary(features, levels, spread, centre, size, drift, age, trust)

    def _amount(
        self,
        rows: Integers,
        lags: list[Floats],
        means: list[Floats],
        long: Floats,
        size: Floats,
        seasons: Sequence["Season"] | None,
    ) -> tuple[Named, Named, Floats, tuple[Floats, Floats]]:
        """The features, the levels, the spread and the drift. Small constants keep them finite."""
        (latest, first, second), (short, medium, _) = lags, means
        long = long + (0.1 if self.signal.has_zeros else 1e-6) * size
        shift = _faded(drift := np.log(long / size), self.signal.reach[0])
        features = {
            "": (latest / long) ** 3,
            "change": _relative(latest, first),
            "change before": _relative(first, second),
            "short trend": _relative(latest, short),
            "medium trend": _relative(short, medium),
            "level": shift,
        }
        levels = {"latest": latest, "short": short, "medium": medium, "long": long}
        levels["usual"] = long / np.exp(shift)
        if seasons is not None:
            features["long trend"] = _relative(medium, long)
            changes = self._means(self._changes, rows)
            for name, change in zip(("short", "medium", "long"), changes, strict=False):
                ratio = change / (levels[name] + long / 100)
                features[f"{name} spread"] = np.log(ratio + 0.003)
            for name, roots in self._roughness.items():
                features[name] = np.log(self._means(roots, rows)[1] ** 2 + 0.0002)
        for period, usual, last, then in seasons or ():
            features[f"period {period}"] = _relative(usual, medium)
            features[f"period {period} last"] = _relative(last, medium)
            features[f"period {period} change"] = _relative(latest, then)
            levels[f"period {period}"] = np.where(np.isnan(usual), medium, usual)
            levels[f"period {period} last"] = np.where(np.isnan(last), medium, last)
            moved = (usual + long / 100) * (latest + long / 100) / (then + long / 100)
            levels[f"period {period} moved"] = np.where(np.isnan(moved), latest, moved)
        return features, levels, long, (drift, drift)

    def _signed(
        self,
        lags: list[Floats],
        means: list[Floats],
        spreads: list[Floats],
        centre: Floats,
        size: Floats,
        seasons: Sequence["Season"] | None,
    ) -> tuple[Named, Named, Floats, tuple[Floats, Floats]]:
        """As ``_amount``."""
        (latest, first, _), (short, medium, long) = lags, means
        spread = 0.2 * spreads[0] + 0.5 * spreads[1] + 0.3 * spreads[2]
        drift = np.nan_to_num(long - centre) / spread, np.log(spread / size)
        shift, widening = map(_faded, drift, self.signal.reach)
        usual = centre + (drift[0] - shift) * spread
        features = {
            "": (latest - long) / spread,
            "change": (latest - first) / spread,
            "short trend": (short - long) / spread,
            "medium trend": (medium - long) / spread,
            "level": shift,
        }
        levels = {"latest": latest, "short": short, "medium": medium, "usual": usual}
        if seasons is not None:
            features["short spread"] = np.log(spreads[0] / spread)
            features["long spread"] = np.log(spreads[2] / spread)
            features["spread"] = widening
        for period, typical, last, then in seasons or ():
            features[f"period {period}"] = (typical - medium) / spread
            features[f"period {period} last"] = (last - medium) / spread
            features[f"period {period} change"] = (latest - then) / spread
            levels[f"period {period}"] = np.where(np.isnan(typical), medium, typical)
            levels[f"period {period} last"] = np.where(np.isnan(last), medium, last)
            moved = typical + latest - then
            levels[f"period {period} moved"] = np.where(np.isnan(moved), latest, moved)
        return features, levels, spread, drift

    def season(self, rows: Integers, outcomes: Floats, period: int, horizon: int) -> "Season":
        """From each row's outcome, on the signal's scale."""
        lags = np.array(season_lags(period, horizon))[:, None]
        wanted = self.positions[rows] - lags
        earlier, then = (values_at(x, self.positions, wanted) for x in (outcomes, self.values))
        return Season(period, _median(earlier), earlier[0], _median(then))

    def long_means(self, rows: Integers) -> Floats:
        """The mean of each row's window."""
        return self._means(self.values, rows)[2]

    def spreads(self, rows: Integers) -> Any:
        """The short, the medium and the long mean of the sizes of the changes."""
        if self.signal.lag:
            return self._means(self._changes, rows)[:3]
        return window_means(self.values, self.positions, rows, _WEIGHTS, self.long_means(rows))[:3]

    def _means(self, values: Floats, rows: Integers) -> Floats:
        return window_means(values, self.positions, rows, _WEIGHTS)

    def _held(self, rows: Integers, back: int = 0) -> tuple[Floats, Floats]:
        """The last value in each row's window, up to so many rows back; and its age in steps."""
        found = self._latest[np.maximum(rows - back, 0)]
        age = self.positions[rows] - self.positions[found]
        values = np.where((age < WINDOW) & (rows >= back), self.values[found], np.nan)
        return values, np.where(np.isnan(values), WINDOW, age).astype(np.float64)

    def _lagged(self, values: Floats, lag: int) -> Floats:
        return values_at(values, self.positions, self.positions - lag)

    @cached_property
    def _changes(self) -> Floats:
        return abs(self.values - self._lagged(self.values, self.signal.lag))

    @cached_property
    def _roughness(self) -> Named:
        """The roots of the changes of the changes, and of the rises. Small ones weigh most."""
        changes = _relative(self.values, self._lagged(self.values, 1))
        bends = abs(changes - self._lagged(changes, 1))
        return {"roughness": np.sqrt(bends), "rises": np.sqrt(np.maximum(changes, 0))}


class Season(NamedTuple):
    """The median and the last of the outcomes whole periods ago, and the median value then."""

    period: int
    usual: Floats
    last: Floats
    then: Floats


def season_lags(period: int, horizon: int) -> list[int]:
    """The latest few multiples of a period at which a row's outcome is known."""
    first = -(-horizon // period)
    count = min(_MOST_SEASONS, max(1, _SEASONS_SPAN // period))
    return [period * k for k in range(first, first + count)]


def _median(values: Floats) -> Floats:
    """Of each column, without NaN."""
    ordered, n = np.sort(values, axis=0), np.count_nonzero(~np.isnan(values), axis=0)
    columns = np.arange(values.shape[1])
    return (ordered[(n - 1) // 2, columns] + ordered[n // 2, columns]) / 2


def _relative(first: Floats, second: Floats) -> Floats:
    return (first - second) / (first + second + _TINY)


def _between(prior: Floats, found: Floats, trust: Floats) -> Floats:
    return np.where(np.isnan(found), prior, trust * found + (1 - trust) * prior)


def _faded(values: Floats, reach: float) -> Floats:
    """The values within their reach, falling to 0 at one and a half times that."""
    return np.copysign(np.minimum(abs(values), 3 * reach - 2 * abs(values)).clip(0), values)
