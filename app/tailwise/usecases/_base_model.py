"""A fit's base model, between the request and the fit."""

from pathlib import Path
from typing import Any

from tailwise import base_models
from tailwise.tasks import Model

from ._context import Context


def check_base_model(file: bytes | Path, context: Context) -> None:
    """Refuse a file that a fit could not use, before it waits in the queue."""
    base_models.open_base_model(file)


def opened(content: bytes, inherited: dict[str, Any]) -> base_models.Pretrained:
    """From the file that was sent, or else from the model file of the version in `like`."""
    if "base_model" not in inherited:
        return base_models.read_base_model(content)
    model = Model.from_bytes(content)
    return base_models.of_stored(model.predictor, model.schema, str(inherited["base_model"]))
