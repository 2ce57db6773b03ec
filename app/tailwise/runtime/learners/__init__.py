"""The kinds of learner that a model file can store. Each is one module, and one entry here."""

from ._linear import Linear
from ._location_scale import LARGEST, LARGEST_LOG_SCALE, Line, LocationScale, scale_factor
from ._neighbours import Neighbours
from ._trees import Trees

AnyLearner = Trees | Neighbours | Linear | LocationScale

__all__ = [
    "LARGEST",
    "LARGEST_LOG_SCALE",
    "AnyLearner",
    "Line",
    "Linear",
    "LocationScale",
    "Neighbours",
    "Trees",
    "scale_factor",
]
