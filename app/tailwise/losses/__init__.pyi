from ._classifier import MarginClassifier as MarginClassifier
from ._custom import is_symmetric as is_symmetric
from ._link import Link as Link
from ._loss import LOSS_NAMES as LOSS_NAMES, Loss as Loss, get_loss as get_loss
from ._path import margin_path as margin_path
from ._path_result import MarginPath as MarginPath
from ._ratio import LossRatio as LossRatio, loss_ratio as loss_ratio
