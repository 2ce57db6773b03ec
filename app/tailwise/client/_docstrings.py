"""The numpydoc sections of the SDK's methods, drawn from their signatures and the option models."""

from collections.abc import Callable
from inspect import Signature, cleandoc, formatannotation
from typing import Any

from tailwise.contract import options

_OPTIONS: dict[str, Any] = {
    "fit": options.FitOptions,
    "predict": options.PredictOptions,
    "evaluate": options.EvaluateOptions,
    "inspect": options.InspectOptions,
    "loss_ratio": options.LossRatioOptions,
    "margin_path": options.MarginPathOptions,
    "return_levels": options.ReturnLevelOptions,
    "upload": options.UploadOptions,
    "delete": options.DeleteOptions,
    "drift": options.DriftOptions,
    "outcomes": options.OutcomeOptions,
    "performance": options.PerformanceOptions,
    "shadow": options.ShadowOptions,
}
_ARGUMENTS = {
    "table": "Rows as lists or dicts, an array, a data frame, or a file, its path or its bytes.",
    "base_model": "Your LightGBM or XGBoost model, or its file's path, to keep for the bulk rows.",
    "name": "The model's name.",
    "version": "The version's number.",
    "file": "A model file's path, or its bytes.",
    "path": "Where to write the file as well.",
    "job": "A job, or its id.",
    "timeout": "Seconds after which the wait ends with an error. The job goes on.",
    "progress": "True for a bar, or a function to call with the share done and the stage.",
    "idempotency_key": "The same key gives the same fit, never a second one.",
    "options": "The route's other options, listed below.",
}


def docstring(call: Callable[..., Any], signature: Signature) -> str:
    """The call's own summary, with Parameters, Returns and Other Parameters."""
    fields = getattr(_OPTIONS.get(call.__name__), "model_fields", {})
    texts = _ARGUMENTS | {name: field.description for name, field in fields.items()}
    own = [
        f"{str(p).partition(':')[0]} : {formatannotation(p.annotation)}\n    {texts[name]}"
        for name, p in signature.parameters.items()
    ]
    others = [name for name in fields if name not in {*signature.parameters, "format"}]
    returned = signature.return_annotation
    sections = {
        "Parameters": own,
        "Returns": [] if returned in (None, type(None)) else [formatannotation(returned)],
        "Other Parameters": [f"{name}\n    {texts[name]}" for name in others],
    }
    parts = (
        "\n".join([title, "-" * len(title), *lines]) for title, lines in sections.items() if lines
    )
    return "\n\n".join([cleandoc(call.__doc__ or ""), *parts])
