"""The SDK: ``Client``, ``AsyncClient``, and the types of their results."""

from tailwise.contract.anomaly import AnomalyEvaluation
from tailwise.contract.levels import ReturnLevels
from tailwise.contract.monitoring import Drift, Outcomes, Performance
from tailwise.contract.multiclass import MulticlassEvaluation
from tailwise.contract.outputs import Prediction
from tailwise.contract.regression import RegressionEvaluation
from tailwise.contract.replies import (
    Card,
    Inspection,
    Job,
    LossRatio,
    MarginPath,
    ModelColumns,
    ModelDetail,
    ModelSummary,
)
from tailwise.contract.risk import Evaluation

from ._clients import AsyncClient, Client

__all__ = [
    "AnomalyEvaluation",
    "AsyncClient",
    "Card",
    "Client",
    "Drift",
    "Evaluation",
    "Inspection",
    "Job",
    "LossRatio",
    "MarginPath",
    "ModelColumns",
    "ModelDetail",
    "ModelSummary",
    "MulticlassEvaluation",
    "Outcomes",
    "Performance",
    "Prediction",
    "RegressionEvaluation",
    "ReturnLevels",
]
