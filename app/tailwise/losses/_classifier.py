"""A linear classifier for any of the six losses."""

import warnings
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from tailwise.contract.errors import InvalidInputError, refusing
from tailwise.inputs.arrays import estimator_input, require_labelled

from ._degrees import estimate_df
from ._link import Link
from ._loss import Exponential, Logistic, Loss, StudentT, get_loss
from ._minimise import minimise
from ._problem import Problem
from ._values import Floats, finite_array, number, two_classes


class MarginClassifier(ClassifierMixin, BaseEstimator):
    """A two-class linear model that minimises mean ℓ(y·(βᵀx + b)) + alpha·‖β‖ₚᵖ.

    This is objective (2) of Buet-Golfouse (2021), with an intercept b that is not penalised. A
    fat-tailed loss gives little weight to rows that lie far on the wrong side. Such a loss is not
    convex, so the fit starts from zero and from fits to the central 95%, 80% and 50% of each class,
    and keeps the lowest objective. The result is deterministic.

    Parameters
    ----------
    loss : {"exponential", "logistic", "hinge", "probit", "cauchy", "student_t"}
    df : float or "auto", optional
        Degrees of freedom of ``student_t``, which are its tail index. "auto" estimates them.
    penalty : {"l2", "l1"}
        "l1" sets coefficients to exactly zero.
    alpha : float
        The paper's λ, on coefficients in the units of X. The default is next to no penalty, yet
        keeps the fit finite on separable data. With 0 the fit is plain maximum likelihood.
    fit_intercept : bool
    tol : float
        Newton's method stops after a step that moves no margin t by more than tol·(1 + |t|).
        The error left is then of the order of tol².
    max_iter : int
        The most Newton steps from any one start.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
    coef_ : ndarray of shape (1, d)
    intercept_ : ndarray of shape (1,)
    link_ : Link
        Turns the decision function f into the probability of ``classes_[1]``: the latent
        distribution, or σ(2f) for the exponential loss, or Platt's scaling for the hinge.
    objective_ : float
        The minimum reached.
    n_iter_ : int
    df_ : float or None
        The degrees of freedom used: 1 for ``cauchy``, None for a light-tailed loss.
    df_estimate_ : dict or None
        With df="auto", plain JSON: ``df``; its 95% profile-likelihood ``interval``, with 0 or
        None for an end that the search from 1/4 to 64 does not bound; ``logistic_gain``, the
        log-likelihood less that of the logistic link; the link ``preferred`` by Akaike's
        criterion; and a ``verdict`` in words. With under five misclassified rows for each
        coefficient the data cannot tell: df is then 4, the interval unbounded, and none preferred.

    Examples
    --------
    >>> model = MarginClassifier("cauchy").fit([[0], [1], [2], [3]], ["no", "no", "yes", "yes"])
    >>> model.predict([[2.5]]).tolist()
    ['yes']
    """

    def __init__(
        self,
        loss: str = "logistic",
        *,
        df: float | str | None = None,
        penalty: str = "l2",
        alpha: float = 1e-8,
        fit_intercept: bool = True,
        tol: float = 1e-4,
        max_iter: int = 200,
    ) -> None:
        self.loss = loss
        self.df = df
        self.penalty = penalty
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    @np.errstate(all="ignore")
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Minimise the objective.

        Parameters
        ----------
        X : array-like of shape (n, d)
        y : array-like of shape (n,)
            Labels of two classes.
        sample_weight : array-like of shape (n,), optional
            Weights in the mean. Where the number of rows matters (the interval of df, Platt's
            scaling), they count as repeats, but never for fewer rows than there are.

        Returns
        -------
        self
        """
        loss = self._checked_loss()
        require_labelled(y)
        with refusing("invalid_data"), estimator_input(self, X, reset=True) as table:
            rows, labels = validate_data(self, table, y, dtype=np.float64)
            check_classification_targets(labels)
        weights = _checked_weights(sample_weight, len(labels))
        total = float(max(weights.sum(), np.count_nonzero(weights)))
        weights = weights / weights.max()
        if not weights.all():
            rows, labels, weights = rows[weights > 0], labels[weights > 0], weights[weights > 0]
        self.classes_, signs = two_classes(labels, len(rows))
        problem = Problem.build(
            rows,
            signs,
            weights,
            alpha=float(self.alpha),
            p=1 if self.penalty == "l1" else 2,
            intercept=bool(self.fit_intercept),
        )

        self.df_estimate_ = None
        if loss is None:
            estimate = estimate_df(problem, total, tol=self.tol, max_iter=self.max_iter)
            self.df_estimate_, loss = estimate.to_dict(), StudentT(estimate.df)
        solution = minimise(problem, loss, tol=self.tol, max_iter=self.max_iter)
        if not solution.converged:
            warnings.warn(
                f"The fit had not settled after {solution.n_iter} steps. If a hyperplane "
                "separates the classes, raise alpha; otherwise raise max_iter.",
                ConvergenceWarning,
                stacklevel=3,
            )
        coef, intercept = problem.hyperplane(solution.theta)
        if not np.isfinite([*coef, intercept]).all():
            raise InvalidInputError(
                "A coefficient is too large for floating point; standardise the columns, or "
                "raise alpha.",
                "ill_conditioned",
            )
        self.coef_, self.intercept_ = coef[None, :], np.array([intercept])
        self.objective_, self.n_iter_, self.df_ = solution.objective, solution.n_iter, loss.df
        if isinstance(loss, Exponential):
            self.link_ = Link("logistic", scale=2.0)
        else:
            self.link_ = loss.latent or _platt(problem, solution.theta, total)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return βᵀx + b for each row; it is positive on the side of ``classes_[1]``.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
        """
        check_is_fitted(self)
        with refusing("invalid_data"), np.errstate(all="ignore"):
            with estimator_input(self, X, reset=False) as table:
                rows = validate_data(self, table, dtype=np.float64, reset=False)
            scores = rows @ self.coef_[0] + self.intercept_[0]
            # Terms that overflow in opposite directions would sum to NaN.
            huge = ~np.isfinite(scores)
            scores[huge] = np.nan_to_num((rows[huge] * 1e-300) @ self.coef_[0] * 1e300)
        return scores

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the probability of each class.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n, 2)
        """
        scores = self.decision_function(X)
        mirror = Link(self.link_.name, -self.link_.scale, -self.link_.offset, self.link_.df)
        return np.column_stack([mirror(scores), self.link_(scores)])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the class on whose side of the hyperplane each row lies.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
        """
        later = self.decision_function(X) > 0
        return self.classes_[later.astype(int)]

    def _checked_loss(self) -> Loss | None:
        """Check every parameter, and return the loss, or None if its df is to be estimated."""
        if self.penalty not in ("l1", "l2"):
            raise InvalidInputError(
                f"penalty must be 'l1' or 'l2', not {self.penalty!r}; for none, set alpha=0.",
                "invalid_penalty",
            )
        if not isinstance(self.fit_intercept, bool | np.bool_):
            raise InvalidInputError(
                f"fit_intercept must be true or false, not {self.fit_intercept!r}.",
                "invalid_fit_intercept",
            )
        if not isinstance(self.max_iter, Integral) or not 1 <= int(self.max_iter) <= 10_000:
            raise InvalidInputError(
                f"max_iter must be a whole number from 1 to 10,000, not {self.max_iter!r}.",
                "invalid_max_iter",
            )
        number(self.alpha, "alpha", allow_zero=True)
        number(self.tol, "tol")
        df: Any = self.df
        return None if (self.loss, df) == (StudentT.name, "auto") else get_loss(self.loss, df)


def _checked_weights(sample_weight: ArrayLike | None, n: int) -> Floats:
    if sample_weight is None:
        return np.ones(n)
    weights = finite_array(sample_weight, "sample_weight", ndim=1)
    if len(weights) != n:
        raise InvalidInputError(
            f"There are {n} rows but {len(weights)} sample weights; give one weight a row.",
            "invalid_sample_weight",
        )
    if weights.min() < 0 or not 0 < weights.sum() < np.inf:
        raise InvalidInputError(
            "Sample weights must not be negative, nor all zero, and must have a finite sum.",
            "invalid_sample_weight",
        )
    return weights


def _platt(problem: Problem, theta: Floats, n: float) -> Link:
    """Fit σ(scale·f) to the training scores f of ``n`` rows, with Platt's softened labels.

    Platt's offset is left out, so that the likelier class is always the predicted one.
    """
    margins = problem.rows @ theta
    positive = problem.signs > 0
    class_size = n * np.where(positive, problem.weights @ positive, problem.weights @ ~positive)
    doubt = 1 / (class_size + 2)
    calibration = Problem.build(
        np.tile(margins, 2)[:, None],
        np.repeat([1.0, -1.0], len(margins)),
        np.concatenate([problem.weights * (1 - doubt), problem.weights * doubt]),
        alpha=1e-12,
        p=2,
        intercept=False,
    )
    scale, _ = calibration.hyperplane(
        minimise(calibration, Logistic(), tol=1e-8, max_iter=100).theta
    )
    return Link("logistic", scale=max(float(scale[0]), 0.0))
