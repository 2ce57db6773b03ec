"""The SDK: ``Client``, ``AsyncClient``, and the types of their results."""

from tailwise._replies import (
    Card,
    Evaluation,
    Inspection,
    Job,
    LossRatio,
    MarginPath,
    ModelDetail,
    ModelSummary,
    Prediction,
)

from ._clients import AsyncClient, Client

__all__ = [
    "AsyncClient",
    "Card",
    "Client",
    "Evaluation",
    "Inspection",
    "Job",
    "LossRatio",
    "MarginPath",
    "ModelDetail",
    "ModelSummary",
    "Prediction",
]
