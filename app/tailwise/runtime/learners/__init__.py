"""The kinds of learner that a model file can store. Each is one module, and one entry here.

To add one, subclass ``StoredLearner``, as ``_linear.py`` does in the fewest lines, and list the
class in ``AnyLearner``. The class's ``check`` is the only guard between a model file and the
kernel. For users to ask for the learner by name, add it to a task's ``learners``, and its
parameters to the options.
"""

from ._anomaly_score import AnomalyScore, Mahalanobis
from ._around_mean import AroundMean, base_means, exposures, view_of_means
from ._classes import ClassTrees, OneVsRest, Softmax
from ._distance import Distance
from ._exact_trees import ExactTrees, Feature, Nodes, Split
from ._linear import Linear
from ._location_scale import LARGEST, LARGEST_LOG_SCALE, Line, LocationScale, scale_factor
from ._neighbours import ClassNeighbours, Neighbours
from ._networks import LARGEST_WEIGHT, ClassNetworks, Networks
from ._trees import Tree, Trees, round_down, trees_of

_OfClasses = ClassTrees | ClassNeighbours | Softmax | OneVsRest | ClassNetworks
_OfNumbers = LocationScale | AroundMean
AnyLearner = Trees | Neighbours | Linear | _OfNumbers | ExactTrees | _OfClasses | AnomalyScore

__all__ = [
    "LARGEST",
    "LARGEST_LOG_SCALE",
    "LARGEST_WEIGHT",
    "AnomalyScore",
    "AnyLearner",
    "AroundMean",
    "ClassNeighbours",
    "ClassNetworks",
    "ClassTrees",
    "Distance",
    "ExactTrees",
    "Feature",
    "Line",
    "Linear",
    "LocationScale",
    "Mahalanobis",
    "Neighbours",
    "Networks",
    "Nodes",
    "OneVsRest",
    "Softmax",
    "Split",
    "Tree",
    "Trees",
    "base_means",
    "exposures",
    "round_down",
    "scale_factor",
    "trees_of",
    "view_of_means",
]
