"""From a base model in Python to the file that its library would write."""

import io
import json
import math
import os
from pathlib import Path
from typing import Any

from tailwise.contract.errors import InvalidInputError

from .payload import as_plain

FORMATS = "a LightGBM text model, or an XGBoost JSON or UBJSON file"


def as_model_file(model: Any) -> bytes | None:
    """Take a path, a file or its content, or a model of LightGBM's or XGBoost's. Else give None."""
    if isinstance(model, os.PathLike) or (isinstance(model, str) and "\n" not in model):
        try:
            return Path(model).read_bytes()
        except OSError as error:
            raise InvalidInputError(
                f"The base model {str(model)!r:.200} cannot be read: {error.strerror}.",
                "unreadable_file",
            ) from error
    content = model.read() if isinstance(model, io.IOBase) else model
    if isinstance(content, str | bytes | bytearray):
        return content.encode() if isinstance(content, str) else bytes(content)
    return _saved(unwrapped(model))


def _saved(model: Any) -> bytes | None:
    if hasattr(type(model), "__sklearn_is_fitted__") and not model.__sklearn_is_fitted__():
        return None
    booster = model
    if hasattr(type(model), "booster_"):
        booster = model.booster_
        if model.get_params().get("pred_early_stop"):
            raise InvalidInputError(
                "The base model has pred_early_stop, which tailwise cannot reproduce; turn it off.",
                "unsupported_base_model",
            )
    elif hasattr(type(model), "get_booster"):
        if callable(model.objective) and not hasattr(model, "predict_proba"):
            raise InvalidInputError(  # its file would claim squared loss
                "The base model has a custom objective, so its predictions may not be means; train "
                "it with one of 'reg:squarederror', 'count:poisson', 'reg:gamma', 'reg:tweedie'.",
                "unsupported_base_model",
            )
        booster = model.get_booster().copy()
        if model.missing is not None and not math.isnan(model.missing):  # which its file omits
            booster.set_attr(scikit_learn=json.dumps({"missing": float(model.missing)}))
    if hasattr(type(booster), "model_to_string"):
        return booster.model_to_string().encode()
    return bytes(booster.save_raw("json")) if hasattr(type(booster), "save_raw") else None


def own_positive(model: Any) -> Any:
    """The label whose probability a fitted classifier gives last, unless its labels are 0 and 1.

    0 and 1 may be codes for any two labels.
    """
    classes = as_plain(getattr(model, "classes_", None))
    return classes[-1] if isinstance(classes, list) and classes != [0, 1] else None


def unwrapped(model: Any) -> Any:
    """The model that answers for a ``FrozenEstimator`` or a search of parameters; else itself."""
    inner = model.estimator if type(model).__name__ == "FrozenEstimator" else model
    inner = inner.best_estimator_ if "best_estimator_" in getattr(inner, "__dict__", ()) else inner
    return model if inner is model else unwrapped(inner)
