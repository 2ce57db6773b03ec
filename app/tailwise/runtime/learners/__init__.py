"""The kinds of learner that a model file can store. Each is one module, and one entry here."""

from ._linear import Linear
from ._neighbours import Neighbours
from ._trees import Trees

AnyLearner = Trees | Neighbours | Linear

__all__ = ["AnyLearner", "Linear", "Neighbours", "Trees"]
