from ._export import export as export, margin_learners as margin_learners
from ._model_file import read_model as read_model, write_model as write_model
from ._predictor import Predictor as Predictor, Scores as Scores, warm_up as warm_up
from .learners import (
    LARGEST as LARGEST,
    LARGEST_LOG_SCALE as LARGEST_LOG_SCALE,
    Line as Line,
    LocationScale as LocationScale,
    Neighbours as Neighbours,
    Trees as Trees,
    scale_factor as scale_factor,
)
