from ._classifier import MarginClassifier as MarginClassifier
from ._link import Link as Link
from ._loss import LOSS_NAMES as LOSS_NAMES
from ._loss import Loss as Loss
from ._loss import get_loss as get_loss
from ._loss import is_symmetric as is_symmetric
from ._ratio import LossRatio as LossRatio
from ._ratio import loss_ratio as loss_ratio
