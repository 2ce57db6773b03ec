"""Algorithm 1 of Jalalzai, Clémençon and Sabourin (2018)."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.utils import Tags

from . import _evidence
from ._base import RadialClassifier
from ._blend import blend_probability
from ._compiled import Floats
from ._geometry import Rows
from ._inputs import Tails
from ._learners import Learner, make_learner


class AngularClassifier(RadialClassifier):
    """Classify a row by its direction alone, having learnt from the k largest training rows.

    Rows are ranked as by ``RankTransformer``; then radius = ‖V‖ and angle = V / radius. The
    classifier answers for any row, but the theory backs it only where ``region`` says "extreme".
    ``TailClassifier`` adds a model for the other rows, and describes the other parameters and the
    fitted attributes.

    Parameters
    ----------
    estimator : name, dict or scikit-learn classifier, default "forest"
        The learner that sees the angles.

    Examples
    --------
    >>> from tailwise import simulate_logistic
    >>> X, y = simulate_logistic(2500)
    >>> AngularClassifier("knn").fit(X, y).k_
    50
    """

    def __init__(
        self,
        estimator: Learner | None = None,
        *,
        k: float | str | None = None,
        norm: str = "l1",
        seed: int | None = 0,
        tails: Tails = None,
        positive: Any = None,
        cutoff: float = 0.5,
        ordered: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.k = k
        self.norm = norm
        self.seed = seed
        self.tails = tails
        self.positive = positive
        self.cutoff = cutoff
        self.ordered = ordered
        self.n_jobs = n_jobs

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn from X [n, d], in which NaN marks a missing value, and two-valued labels y [n]."""
        self._check_options()
        learner = make_learner(self.estimator, self.seed, self.n_jobs)
        training = self._prepare(X, y, sample_weight, groups)
        held_out = self._fit_angular(training, learner)
        self.evidence_ = _evidence.gather(training, self.threshold_, held_out)
        return self

    def _probability(self, rows: Rows) -> Floats:
        return blend_probability(self.extreme_, self.geometry_, rows)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on ordinary rows, which it is not meant for
        return tags
