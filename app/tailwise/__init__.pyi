from . import plots as plots
from .client import AsyncClient as AsyncClient, Client as Client
from .contract.errors import (
    AuthError as AuthError,
    ConflictError as ConflictError,
    InvalidInputError as InvalidInputError,
    NotFoundError as NotFoundError,
    NoticeWarning as NoticeWarning,
    TailwiseError as TailwiseError,
    TooLargeError as TooLargeError,
    UnavailableError as UnavailableError,
)
from .estimators._angular import AngularClassifier as AngularClassifier
from .estimators._classifier import TailClassifier as TailClassifier
from .estimators._detector import TailDetector as TailDetector
from .estimators._evaluate import evaluate as evaluate, tail_risk as tail_risk
from .estimators._regressor import TailRegressor as TailRegressor
from .estimators._saving import load as load, save as save
from .fitting import RankTransformer as RankTransformer, simulate_logistic as simulate_logistic
from .losses import (
    MarginClassifier as MarginClassifier,
    loss_ratio as loss_ratio,
    margin_path as margin_path,
)
from .series import return_levels as return_levels

__version__: str
