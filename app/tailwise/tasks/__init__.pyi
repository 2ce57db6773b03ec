from ._by_name import task_named as task_named
from ._task import (
    Answers as Answers,
    Fit as Fit,
    Judgement as Judgement,
    LabelledRows as LabelledRows,
    Task as Task,
    predictor_of as predictor_of,
)
from .anomaly._task import Anomaly as Anomaly
from .classification._binary import Binary as Binary
from .classification._labels import (
    require_few_classes as require_few_classes,
)
from .classification._multiclass import Multiclass as Multiclass
from .classification._objective import BrierObjective as BrierObjective
from .classification._positive import infer_positive as infer_positive
from .classification._risk import risk_curve as risk_curve
from .regression._objective import QuantileObjective as QuantileObjective
from .regression._task import Regression as Regression
