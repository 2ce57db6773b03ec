"""Algorithm 1 of Jalalzai, Clémençon and Sabourin (2018)."""

from collections.abc import Sequence
from typing import Any, Self

from numpy.random import RandomState
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from tailwise.contract.errors import InvalidInputError
from tailwise.fitting import Learner, Tails
from tailwise.tasks import Task

from ._classes import Classifier
from ._training import Arguments


class AngularClassifier(Classifier):
    """Classify a row by its direction alone, having learnt from the k largest training rows.

    Rows are ranked as by ``RankTransformer``; then radius = ‖V‖ and angle = V / radius. The
    classifier answers for any row, but the theory backs it only where ``region`` says "extreme".
    ``TailClassifier`` adds a model for the other rows.

    Parameters
    ----------
    estimator : name, dict or scikit-learn classifier, default "forest"
        The learner that sees the angles, given as ``extreme`` is to ``TailClassifier``.
    k : int, float, "cv" or None
        A count of rows, a share of them, or a choice by cross-validation. None is ⌊√n⌋.
    norm, seed, tails, positive, cutoff, features, ignore, categorical, na, time
        As for ``TailClassifier``.
    ordered, n_jobs, random_state
        As for ``TailClassifier``.

    Attributes
    ----------
    classes_, positive_
        As for ``TailClassifier``.
    n_rows_, k_, threshold_, extreme_share_, tail_columns_, inferred_, warnings_, notices_
        As for ``TailClassifier``.
    evidence_ : dict
        The table's tails and any choice of k. There is no bulk model to compare with.

    Examples
    --------
    >>> from tailwise import simulate_logistic
    >>> X, y = simulate_logistic(2500)
    >>> AngularClassifier("knn").fit(X, y).k_
    50
    """

    _has_bulk = False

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
        features: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        categorical: Sequence[str] | None = None,
        na: Any = None,
        time: str | None = None,
        ordered: bool | None = None,
        n_jobs: int | None = None,
        random_state: int | RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.k = k
        self.norm = norm
        self.seed = seed
        self.tails = tails
        self.positive = positive
        self.cutoff = cutoff
        self.features = features
        self.ignore = ignore
        self.categorical = categorical
        self.na = na
        self.time = time
        self.ordered = ordered
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn from the directions of the k largest rows.

        Parameters
        ----------
        X, y, sample_weight, groups
            As for ``TailClassifier.fit``.

        Returns
        -------
        self
        """
        return self._fit(Arguments(X, y, sample_weight, groups))

    @property
    def predict_plain_proba(self) -> Any:
        """This classifier has no bulk model, and so lacks the method."""
        raise AttributeError("An AngularClassifier has no bulk model.")

    def _given(self) -> dict[str, Any]:
        return super()._given() | {"method": "angular", "extreme": self.estimator}

    def _check_task(self, task: Task) -> None:
        if (n_classes := len(task.card_fields()["classes"])) > 2:
            raise InvalidInputError(
                f"Only binary classification is supported. The labels have {n_classes:,} "
                "classes; reduce them to two, or use TailClassifier.",
                "too_many_classes",
            )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on ordinary rows, which it is not meant for
        tags.classifier_tags.multi_class = False
        return tags
