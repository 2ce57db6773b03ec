from ._export import export as export
from ._model_file import read_model as read_model
from ._model_file import write_model as write_model
from ._predictor import Predictor as Predictor
from ._predictor import Scores as Scores
from ._warm_up import warm_up as warm_up
