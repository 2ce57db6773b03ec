"""A fitted model that scores rows of numbers."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from importlib import import_module
from typing import Any, NamedTuple, Self

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.core.arrays import Flags, Floats, Integers
from tailwise.core.blend import Blend, blend_outputs, routed_outputs
from tailwise.core.geometry import Geometry, Rows
from tailwise.core.laws import HUGE
from tailwise.core.overlap import Digest
from tailwise.core.quantiles import PROBABILITIES
from tailwise.core.ramps import Ramps

from ._adjustment import Adjustment
from ._checks import check_blend, check_digest, check_geometry, check_ramps
from ._ranges import Ranges
from .learners import AroundMean, base_means
from .learners._base import require

# Rows are scored in blocks, so that the working memory does not grow with the table.
_BLOCK_ROWS = 8192
_BLOCK_CELLS = 2**20


class Scores(NamedTuple):
    """One entry for each row. The last three are None unless they were asked for."""

    outputs: Floats  # [n, m], which the task interprets
    extreme: Flags
    radius: Floats
    beyond_training: Flags  # a column of the radius is past its training range on an extreme side
    n_missing: Integers  # among the columns of the radius
    angle: Floats | None  # [n, len(tail_columns)]
    driver: Integers | None  # the index in tail_columns of the largest share, or -1 with none
    plain_outputs: Floats | None  # from the bulk model


@dataclass(frozen=True, eq=False)
class Predictor:
    """A routed model: immutable, picklable and safe across threads.

    An estimator's predictor has scikit-learn's learners for scorers, and a model file's predictor
    has only arrays. ``expected_share`` is the share of training rows that were extreme. ``losses``
    gives the loss and its degrees of freedom for each region whose learner is a margin classifier.
    Any ``ramps`` vary the weights of ``extreme`` with the radius. The ``digest`` recognises its
    training rows, and some stored models have none. A model of a number may end with an
    ``adjustment``.
    """

    geometry: Geometry
    threshold: float
    extreme: Blend
    bulk: Blend
    expected_share: float
    losses: dict[str, tuple[str, float | None]]
    ramps: Ramps | None = None
    digest: Digest | None = None
    adjustment: Adjustment | None = None

    def checked(self) -> Self:
        """This predictor, whose scorers must be arrays. Raises ValueError if it is unsafe."""
        check_geometry(self.geometry)
        require(0 <= self.threshold < np.inf, "the threshold is not a radius")
        require(0 <= self.expected_share <= 1, "the extreme share is not between 0 and 1")
        n_outputs = check_blend(self.extreme, self.geometry) | check_blend(self.bulk, self.geometry)
        require(len(n_outputs) == 1, "the members give different numbers of outputs")
        if self.ramps is not None:
            check_ramps(self.ramps, len(self.extreme), n_outputs)
        if self.digest is not None:
            check_digest(self.digest)
        if self.adjustment is not None:
            require(n_outputs == {len(PROBABILITIES)}, "only quantiles can be adjusted")
            self.adjustment.check(
                self.geometry, self.geometry.place(np.empty((0, self.n_features)))
            )
        return self

    @property
    def n_features(self) -> int:
        """The width of the rows that the model scores."""
        return len(self.geometry.centre)

    @cached_property
    def n_outputs(self) -> int:
        """How many numbers the model gives for each row."""
        return self.score(np.empty((0, self.n_features))).outputs.shape[1]

    @property
    def tail_columns(self) -> Integers:
        """The positions of the columns in the radius."""
        return self.geometry.margins.columns

    @property
    def scorers(self) -> list[Any]:
        """The members' scorers, each listed once even if both regions use it."""
        return list(dict.fromkeys(member.scorer for member in self.extreme + self.bulk))

    @property
    def frame_reader(self) -> Any:
        """Any base model that is given a data frame, for which X has positions in that frame."""
        scorer = self.bulk[0].scorer
        return scorer if hasattr(scorer, "n_positions") else None

    def with_scorers(self, others: dict[Any, Any]) -> Self:
        """A copy with some scorers replaced by ``others``."""
        extreme, bulk = (
            tuple(each._replace(scorer=others.get(each.scorer, each.scorer)) for each in blend)
            for blend in (self.extreme, self.bulk)
        )
        return replace(self, extreme=extreme, bulk=bulk)

    @cached_property
    def _widths(self) -> set[int]:
        return {self.n_features, self.n_features + getattr(self.frame_reader, "n_positions", 0)}

    @cached_property
    def ranges(self) -> Ranges:
        """The values of each column that are like those of the training rows."""
        return Ranges.of(self.geometry)

    @cached_property
    def pulls_back(self) -> bool:
        """Whether some member sees a very large row scaled back to the geometry's ``reach``."""
        views = {member.view for member in self.extreme + self.bulk}
        return self.geometry.reach < HUGE and not views.isdisjoint(("log_odds", "polar"))

    @property
    def nbytes(self) -> int:
        """The memory that the model's arrays take."""
        return sum(map(_nbytes, (self.geometry, self.digest, self.adjustment, *self.scorers)))

    def score(
        self,
        X: Floats,
        *,
        explain: bool = False,
        plain: bool = False,
        threads: int = 1,
        block_scale: int = 1,
    ) -> Scores:
        """Score the rows of X [n, n_features], in which NaN marks a missing value.

        A row's result does not depend on the other rows, nor on the number of threads.
        ``block_scale`` multiplies the size of the blocks in which rows are scored.
        """
        if X.ndim != 2 or X.shape[1] not in self._widths:
            raise InvalidInputError(
                f"The model takes rows of {self.n_features} values, but the table has shape "
                f"{X.shape}; send the columns that it was fitted on.",
                "wrong_width",
            )
        size = block_scale * max(1, min(_BLOCK_ROWS, _BLOCK_CELLS // X.shape[1]))
        if len(X) <= size:
            return self._score_block(X, explain, plain)

        scores: list[Any] = [
            None if part is None else np.empty((len(X), *part.shape[1:]), part.dtype)
            for part in self._score_block(X[:1], explain, plain)
        ]

        def fill(start: int) -> None:
            block = self._score_block(X[start : start + size], explain, plain)
            for whole, part in zip(scores, block, strict=True):
                if whole is not None:
                    whole[start : start + size] = part

        with ThreadPoolExecutor(threads) as pool:
            list((pool.map if threads > 1 else map)(fill, range(0, len(X), size)))
        return Scores._make(scores)

    def adjusted(self, outputs: Floats, rows: Rows, extreme: Flags) -> Floats:
        """A blend's outputs after any adjustment. A base model's share of a mean is its weight."""
        if self.adjustment is None:
            return outputs
        if not isinstance(member := self.bulk[0].scorer, AroundMean):
            return self.adjustment(outputs, self.geometry, rows, None)
        share = np.where(extreme, 0.0, 1.0)
        if self.ramps and self.extreme[0].scorer is member:
            weights = np.array([each.weight for each in self.extreme])
            share[extreme] = self.ramps.weights(weights, rows.radius[extreme])[0]
        means = base_means(member.base, member.exposure, rows.given)
        return self.adjustment(outputs, self.geometry, rows, (means, share))

    def _score_block(self, X: Floats, explain: bool, plain: bool) -> Scores:
        geometry = self.geometry
        rows = geometry.place(np.ascontiguousarray(X, np.float64))
        extreme = rows.radius > self.threshold
        outputs = routed_outputs(self.extreme, self.ramps, self.bulk, extreme, geometry, rows)
        outputs = self.adjusted(outputs, rows, extreme)
        angle = driver = plain_outputs = None
        if explain:
            angle = rows.angle
            driver = angle.argmax(axis=1) if angle.shape[1] else np.full(len(X), -1)
        if plain:
            plain_outputs = outputs.copy()
            if np.count_nonzero(extreme):
                found = blend_outputs(self.bulk, geometry, far := rows.take(extreme))
                plain_outputs[extreme] = self.adjusted(found, far, np.zeros(len(found), np.bool_))
        placed = extreme, rows.radius, rows.beyond_training, rows.n_missing
        return Scores(outputs, *placed, angle, driver, plain_outputs)


def warm_up() -> None:
    """Pay for compilation before the first request.

    Each kernel is compiled, or loaded from the cache, as its module is imported, which this
    module has already seen to.
    """
    import_module("scipy.special")  # the links of linear members import it on first use


def _nbytes(part: Any) -> int:
    if isinstance(part, list):
        return sum(map(_nbytes, part))
    inner = (getattr(part, field.name) for field in fields(part)) if is_dataclass(part) else ()
    return part.nbytes if isinstance(part, np.ndarray) else sum(map(_nbytes, inner))
