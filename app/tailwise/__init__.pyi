from . import plots as plots
from ._errors import AuthError as AuthError
from ._errors import ConflictError as ConflictError
from ._errors import InvalidInputError as InvalidInputError
from ._errors import NotFoundError as NotFoundError
from ._errors import TailwiseError as TailwiseError
from ._errors import TooLargeError as TooLargeError
from ._errors import UnavailableError as UnavailableError
from .client import AsyncClient as AsyncClient
from .client import Client as Client
from .extremes import AngularClassifier as AngularClassifier
from .extremes import RankTransformer as RankTransformer
from .extremes import TailClassifier as TailClassifier
from .extremes import simulate_logistic as simulate_logistic
from .extremes import tail_risk as tail_risk
from .losses import MarginClassifier as MarginClassifier
from .losses import loss_ratio as loss_ratio
from .losses import margin_path as margin_path
from .usecases._saving import load as load
from .usecases._saving import save as save

__version__: str
