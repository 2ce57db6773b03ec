"""From a base model in Python to the file that its library would write."""

import json
import math
import os
from pathlib import Path
from typing import Any

from .errors import InvalidInputError
from .payload import as_plain

FORMATS = "a LightGBM text model, or an XGBoost JSON or UBJSON file"


def as_model_file(model: Any) -> bytes | None:
    """Take a path, bytes, an open file, or a model of LightGBM's or XGBoost's. Else give None."""
    model = unfrozen(model)
    if isinstance(model, str | os.PathLike):
        try:
            return Path(model).read_bytes()
        except OSError as error:
            raise InvalidInputError(
                f"The base model {str(model)!r:.200} cannot be read: {error.strerror}.",
                "unreadable_file",
            ) from error
    content = model.read() if hasattr(model, "read") else model
    if isinstance(content, str | bytes | bytearray):
        return content.encode() if isinstance(content, str) else bytes(content)
    is_fitted = getattr(model, "__sklearn_is_fitted__", lambda: True)()
    if not is_fitted:
        return None
    if hasattr(booster := getattr(model, "booster_", model), "model_to_string"):
        return booster.model_to_string().encode()
    if hasattr(model, "get_booster"):
        booster = model.get_booster().copy()
        if model.missing is not None and not math.isnan(model.missing):  # which its file omits
            booster.set_attr(scikit_learn=json.dumps({"missing": float(model.missing)}))
    return bytes(booster.save_raw("json")) if hasattr(booster, "save_raw") else None


def own_positive(model: Any) -> Any:
    """The label whose probability a fitted classifier gives last, unless its labels are 0 and 1.

    Those may be codes for any two labels.
    """
    classes = as_plain(getattr(model, "classes_", None))
    return classes[-1] if classes and classes != [0, 1] else None


def unfrozen(model: Any) -> Any:
    """What a ``FrozenEstimator`` holds, or else the model itself."""
    return model.estimator if type(model).__name__ == "FrozenEstimator" else model
