from ._adjustment import (
    Adjustment as Adjustment,
    Rate as Rate,
    Tail as Tail,
    view_for_rate as view_for_rate,
)
from ._checks import MAX_COLUMNS as MAX_COLUMNS, MAX_WORK as MAX_WORK
from ._export import export as export, margin_learners as margin_learners
from ._model_file import read_model as read_model, write_model as write_model
from ._predictor import Predictor as Predictor, Scores as Scores, warm_up as warm_up
from .learners import (
    LARGEST as LARGEST,
    LARGEST_LOG_SCALE as LARGEST_LOG_SCALE,
    LARGEST_WEIGHT as LARGEST_WEIGHT,
    AnomalyScore as AnomalyScore,
    AroundMean as AroundMean,
    ClassNeighbours as ClassNeighbours,
    ClassNetworks as ClassNetworks,
    ClassTrees as ClassTrees,
    Distance as Distance,
    ExactTrees as ExactTrees,
    Feature as Feature,
    Line as Line,
    LocationScale as LocationScale,
    Mahalanobis as Mahalanobis,
    Neighbours as Neighbours,
    Networks as Networks,
    Nodes as Nodes,
    OneVsRest as OneVsRest,
    Softmax as Softmax,
    Split as Split,
    Tree as Tree,
    Trees as Trees,
    base_means as base_means,
    round_down as round_down,
    scale_factor as scale_factor,
    trees_of as trees_of,
    view_of_means as view_of_means,
)
