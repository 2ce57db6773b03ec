"""Learners that give the probability of each of several classes."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from tailwise.contract.options import MAX_CLASSES
from tailwise.core.arrays import Float32s, Floats, Integers, Matrix, Vector
from tailwise.core.compiled import kernel, reads, writes

from ._base import StoredLearner, require
from ._linear import MAX_COEFFICIENT, Linear
from ._trees import Trees

_MOST_SHARES = 2**24  # a float32 counts exactly up to this
_LEAST_PROBABILITY = 1e-300  # so that a row that every part rejects still has a sum


@dataclass(frozen=True, eq=False)
class ClassTrees(StoredLearner):
    """A forest. A leaf holds the position of its row in ``shares`` [rows, classes]."""

    trees: Trees
    shares: Matrix
    kind: Literal["class_trees"] = "class_trees"

    takes_missing = True

    @classmethod
    def of(cls, learner: Any, places: Integers, n_classes: int) -> Self | None:
        """A fitted classifier of the classes at these ``places``, or None for another kind."""
        from sklearn import dummy, ensemble, tree

        forests = ensemble.RandomForestClassifier, ensemble.ExtraTreesClassifier
        if type(learner) is dummy.DummyClassifier and learner.strategy == "prior":
            trees, distinct = Trees.constant(0.0), learner.class_prior_[None]
        elif type(learner) in (*forests, tree.DecisionTreeClassifier):
            trees, distinct = _with_distinct_leaves(learner)
        else:
            return None
        shares = np.zeros((len(distinct), n_classes))
        shares[:, places] = distinct
        return cls(trees, shares)

    def check(self, width: int) -> int:
        work, (n, m) = self.trees.check_nodes(width), self.shares.shape
        _check_classes(m)
        require(self.trees.baseline is None, "a forest has a baseline")
        require(n <= _MOST_SHARES, "a forest has too many different leaves")
        require((self.trees.leaves >= 0) & (self.trees.leaves < n), "a leaf has no shares")
        require((self.shares >= 0) & (self.shares <= 1), "a leaf's share is not a probability")
        require(np.isclose(self.shares.sum(axis=1), 1), "a leaf's shares do not sum to one")
        return work + m * len(self.trees.starts)

    def __call__(self, view: Float32s) -> Floats:
        means = np.empty((len(view), self.shares.shape[1]))
        self.trees.write(view, means.reshape(-1), table=self.shares)
        return means


@dataclass(frozen=True, eq=False)
class Softmax(StoredLearner):
    """Multinomial logistic regression, with ``coef`` [classes, width]."""

    coef: Matrix
    intercept: Vector
    kind: Literal["softmax"] = "softmax"

    @classmethod
    def of(cls, learner: Any, places: Integers, n_classes: int) -> Self | None:
        """As ``ClassTrees.of``."""
        from sklearn.linear_model import LogisticRegression

        from tailwise.fitting import ScaledLogistic

        if type(learner) not in (LogisticRegression, ScaledLogistic):
            return None
        coef = np.zeros((n_classes, learner.coef_.shape[1]))
        intercept = np.full(n_classes, -MAX_COEFFICIENT)  # for a class that it never saw
        intercept[places] = 0
        own = places[-len(learner.coef_) :]  # of two classes, only the second has coefficients
        coef[own], intercept[own] = learner.coef_, learner.intercept_
        return cls(coef, intercept)

    def check(self, width: int) -> int:
        _check_classes(m := len(self.intercept))
        require(self.coef.shape == (m, width), "the coefficients have the wrong shape")
        numbers = np.append(self.coef, self.intercept)
        require(abs(numbers) <= MAX_COEFFICIENT, "a coefficient is out of range")
        return m * width

    def __call__(self, view: Float32s) -> Floats:
        probabilities = np.empty((len(view), len(self.intercept)))
        _softmax(view, self.coef, self.intercept, probabilities)
        return probabilities


@dataclass(frozen=True, eq=False)
class OneVsRest(StoredLearner):
    """One learner for each class against all others. Their answers are scaled to sum to one."""

    parts: list[Annotated[Trees | Linear, Field(discriminator="kind")]]
    kind: Literal["one_vs_rest"] = "one_vs_rest"

    @property
    def takes_missing(self) -> bool:  # type: ignore[override]
        return all(part.takes_missing for part in self.parts)

    def check(self, width: int) -> int:
        _check_classes(len(self.parts))
        return sum(part.check(width) for part in self.parts)

    def __call__(self, view: Float32s) -> Floats:
        answers = np.hstack([part(view) for part in self.parts]) + _LEAST_PROBABILITY
        return answers / answers.sum(axis=1, keepdims=True)


def _check_classes(m: int) -> None:
    require(2 <= m <= MAX_CLASSES, f"a learner has 2 to {MAX_CLASSES} classes")


def _with_distinct_leaves(forest: Any) -> tuple[Trees, Floats]:
    """Most leaves hold one class, so there are far fewer different leaves than leaves."""
    trees = [each.tree_ for each in getattr(forest, "estimators_", [forest])]
    known: dict[bytes, int] = {}
    positions = [np.zeros(tree.node_count) for tree in trees]
    for tree, own in zip(trees, positions, strict=True):
        leaves = np.flatnonzero(tree.children_left < 0)
        own[leaves] = [known.setdefault(row.tobytes(), len(known)) for row in tree.value[leaves, 0]]
    distinct = np.frombuffer(b"".join(known)).reshape(len(known), -1)
    return Trees.with_values(zip(trees, positions, strict=True), forest.n_features_in_), distinct


@kernel(reads("float32", 2), reads("float64", 2), reads("float64"), writes("float64", 2))
def _softmax(view: Float32s, coef: Floats, intercept: Floats, probabilities: Floats) -> None:
    for i in range(len(view)):
        row, largest, total = probabilities[i], -np.inf, 0.0
        for c in range(len(coef)):
            margin = intercept[c]
            for j in range(view.shape[1]):
                margin += view[i, j] * coef[c, j]
            row[c], largest = margin, max(largest, margin)
        for c in range(len(coef)):
            row[c] = np.exp(row[c] - largest)
            total += row[c]
        for c in range(len(coef)):
            row[c] /= total
