from . import plots as plots
from .client import AsyncClient as AsyncClient, Client as Client
from .contract.errors import (
    AuthError as AuthError,
    ConflictError as ConflictError,
    InvalidInputError as InvalidInputError,
    NotFoundError as NotFoundError,
    TailwiseError as TailwiseError,
    TooLargeError as TooLargeError,
    UnavailableError as UnavailableError,
)
from .fitting import RankTransformer as RankTransformer, simulate_logistic as simulate_logistic
from .losses import (
    MarginClassifier as MarginClassifier,
    loss_ratio as loss_ratio,
    margin_path as margin_path,
)
from .tasks import load as load, save as save
from .tasks._classifier import TailClassifier as TailClassifier
from .tasks._evaluate import evaluate as evaluate
from .tasks.anomaly._detector import TailDetector as TailDetector
from .tasks.binary._angular import AngularClassifier as AngularClassifier
from .tasks.classes._risk import tail_risk as tail_risk
from .tasks.regression._regressor import TailRegressor as TailRegressor

__version__: str
