"""The routed classifier: one model for the extreme rows, another for the rest."""

from collections.abc import Callable, Sequence
from typing import Any, Self

from numpy.typing import ArrayLike

from ._base import RadialClassifier
from ._blend import blend_probability, routed_probability
from ._cautions import about_precision
from ._compiled import Floats
from ._geometry import Rows
from ._inputs import Tails, check_choice
from ._learners import Learner, make_learner, view_for

METHODS = ("angular",)


class TailClassifier(RadialClassifier):
    """A binary classifier that treats the largest rows separately.

    Rows are ranked as by ``RankTransformer``; then radius = ‖V‖ and angle = V / radius. A row is
    extreme when its radius is strictly above the k-th largest training radius. The bulk model
    answers for all other rows. It trains on every row, so it is also the plain model that
    ``tail_risk`` compares with.

    Parameters
    ----------
    method : "angular"
        Algorithm 1 of Jalalzai, Clémençon and Sabourin (2018): the extreme model sees only the
        angles of the k largest rows.
    k : int, float, "cv" or None
        A count of rows, a share of them, a choice by cross-validation, or ⌊√n⌋.
    norm : "l1", "l2" or "max"
    extreme, bulk : name, dict or scikit-learn classifier, default "forest"
        "forest" (200 trees), "knn" (5 neighbours), "boosting" or "margin"; or one of those with
        parameters, as in ``{"name": "margin", "loss": "student_t", "df": 2}``. Learners see
        values rounded to float32 and clipped to ±1e30.
    seed : int or None
        Seeds the folds, and any learner that has no ``random_state`` of its own.
    tails : side, sequence of sides, or dict by column name or position
        Where a column's extremes lie: "upper" (the default), "lower", "both", or "none" to keep
        it for the bulk model. Constant and two-valued columns always stay out of the radius.
    positive : label, default the later in sort order
    cutoff : float
        ``predict`` gives the positive class where its probability is strictly above this.
    ordered : bool
        The rows are in time order, so folds are unbroken stretches of them.
    n_jobs : int or None
        Workers for the folds and the forests.

    Attributes
    ----------
    classes_, positive_ : the two labels, and the positive one
    n_rows_, k_, threshold_ : the count of training rows, k as a count, and the k-th radius
    extreme_share_ : the share of training rows that are extreme
    tail_columns_ : the positions of the columns in the radius
    warnings_ : list of str
    evidence_ : a JSON-ready dict with a "verdict"; with ``k="cv"``, also "k_curve"

    Examples
    --------
    >>> from tailwise import simulate_logistic
    >>> X, y = simulate_logistic(1000)
    >>> TailClassifier("angular").fit(X, y).region([[1, 1, 1, 1], [1e6, 1, 1, 1]]).tolist()
    ['bulk', 'extreme']
    """

    def __init__(
        self,
        method: str = "angular",
        *,
        k: float | str | None = None,
        norm: str = "l1",
        extreme: Learner | None = None,
        bulk: Learner | None = None,
        seed: int | None = 0,
        tails: Tails = None,
        positive: Any = None,
        cutoff: float = 0.5,
        ordered: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.k = k
        self.norm = norm
        self.extreme = extreme
        self.bulk = bulk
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
        *,
        columns: Sequence[str] | None = None,
        progress: Callable[[float, str], None] | None = None,
    ) -> Self:
        """Learn from X [n, d], in which NaN marks a missing value, and two-valued labels y [n].

        ``sample_weight`` weighs rows for the learners, not for the ranks; only ratios matter, and
        rows of weight zero are left out. Rows with equal ``groups`` stay in one fold. ``columns``
        names the columns of an array. ``progress`` is told the share of the work done, and the
        step that starts.
        """
        report = progress or (lambda share, step: None)
        check_choice("method", self.method, METHODS)
        self._check_options()
        extreme = make_learner(self.extreme, self.seed, self.n_jobs)
        bulk = make_learner(self.bulk, self.seed, self.n_jobs)

        report(0.0, "ranking the columns")
        training = self._prepare(X, y, sample_weight, groups, columns)
        self.warnings_ += about_precision(self.geometry_, training.rows.X, training.names)
        report(0.05, "fitting the extreme model")
        self._fit_angular(training, extreme)
        report(0.5 if self.k == "cv" else 0.15, "fitting the bulk model")
        self.bulk_ = (training.fit(bulk, view_for(bulk, "bulk")),)
        report(1.0, "fitted")
        return self

    def predict_plain_proba(self, X: ArrayLike) -> Floats:
        """As ``predict_proba``, but from the bulk model on every row."""
        rows = self._place(X)
        return self._by_class(blend_probability(self.bulk_, self.geometry_, rows))

    def _probability(self, rows: Rows) -> Floats:
        far = rows.radius > self.threshold_
        return routed_probability(self.extreme_, self.bulk_, far, self.geometry_, rows)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "bulk_")
