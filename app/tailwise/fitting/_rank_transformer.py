"""Step 1 of Algorithm 1: put every column on the unit Pareto scale."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from tailwise.core.arrays import Floats
from tailwise.core.geometry import has_tail
from tailwise.core.margins import NONE, Margins

from ._inputs import Tails, check_choice, check_table, check_tails, column_names
from ._notices import about_columns
from ._pareto import continue_ranks, fit_tails


class RankTransformer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Replace each value by V = (n + 1) / (n + 1 − r), which exceeds v with probability 1 / v.

    n counts the column's training values, and r those that are ≤ the value. A value that ties with
    m of them takes their average rank, r = (count below) + (m + 1) / 2, even after a trip through
    float32. A missing value gets V = 1, the least possible. Above 100,000 rows, V is exact in the
    tail and within 0.05% elsewhere.

    Parameters
    ----------
    tail : "empirical" or "pareto"
        With "empirical", every value past the training range gets V = n + 1. With "pareto", a
        fitted power law takes over for about the outer tenth of each column, and continues past
        the training range, monotone and continuous, up to V = 1e100. Columns whose tail indices
        cannot be told apart share one. Where no power law fits (a bounded, capped or discrete
        column), the ranks hold up to the last training value and the law starts there.
    tails : side, sequence of sides, or dict by column name or position
        Where a column's extremes lie: "upper" (the default), "lower", "both" or "none". "both"
        takes half the larger V of the two sides, and "none" drops the column.

    Attributes
    ----------
    in_radius_ : bool array of shape (n_features,)
        The columns that a classifier would put in its radius. Constant and two-valued columns
        are ranked here like any other, but have no tail.
    tail_index_ : array of shape (n_features,)
        With tail="pareto", each column's α in P(X > x) ∝ x^−α: the smaller of a two-sided
        column's, large for a light tail, and NaN for a column that is not ranked.
    warnings_ : list of str

    Examples
    --------
    >>> RankTransformer().fit([[10], [20], [30]]).transform([[5], [20], [99]]).ravel()
    array([1., 2., 4.])
    """

    def __init__(self, tail: str = "empirical", *, tails: Tails = None) -> None:
        self.tail = tail
        self.tails = tails

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Tabulate each column.

        Parameters
        ----------
        X : array-like of shape (n, d)
            NaN marks a missing value.
        y : ignored

        Returns
        -------
        self
        """
        check_choice("tail", self.tail, ["empirical", "pareto"])
        table = check_table(self, X)
        names = column_names(self)
        sides = check_tails(self.tails, names)
        self.margins_ = Margins.fit(table, sides)
        if self.tail == "pareto":
            tails = fit_tails(table, self.margins_)
            self.margins_ = continue_ranks(self.margins_, tails)
            self.tail_index_ = np.full(len(names), np.nan)
            columns = self.margins_.columns[[tail.slot for tail in tails]]
            np.fmin.at(self.tail_index_, columns, [1 / tail.xi for tail in tails])
        self.in_radius_ = has_tail(table) & (sides != NONE)
        notices = about_columns(self.margins_, sides, self.in_radius_, names)
        self.warnings_ = [each["text"] for each in notices]
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Rank new rows.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n, t)
            V, for each column whose side is not "none".
        """
        table = check_table(self, X, reset=False)
        return self.margins_.rank(table)[0]

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """The names of the columns that ``transform`` returns.

        Parameters
        ----------
        input_features : array-like of str, optional

        Returns
        -------
        ndarray of str
        """
        return np.asarray(super().get_feature_names_out(input_features))[self.margins_.columns]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
