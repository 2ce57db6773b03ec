"""The SDK's calls on tables and losses."""

import uuid
from typing import Any

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.levels import ReturnLevels
from tailwise.contract.outputs import Prediction, with_index
from tailwise.contract.replies import AnyEvaluation, Card, Inspection, Job, LossRatio, MarginPath
from tailwise.inputs.base_model import as_model_file, own_positive
from tailwise.inputs.frames import is_pandas
from tailwise.inputs.payload import as_options, as_record
from tailwise.system.progress import Progress
from tailwise.system.waiting import WAIT_SECONDS, card_of

from . import _job_calls
from ._flow import Call, Flow
from ._requests import adapter, json_body, parsed, send_table


def fit(
    table: Any,
    labels: Any = None,
    *,
    base_model: Any = None,
    wait: bool = True,
    progress: bool | Progress = False,
    timeout: float = WAIT_SECONDS,
    idempotency_key: str | None = None,
    **options: Any,
) -> Flow[Card | Job]:
    """Fit a new version, and return its card; with ``wait=False``, return the job at once."""
    # The key makes it safe to send the table again after a broken connection.
    headers = {"idempotency-key": idempotency_key or uuid.uuid4().hex}
    options |= {"labels": labels, "wait": False}
    file = None if base_model is None else _file_of(base_model)
    if options.get("base_positive") is None:
        options["base_positive"] = own_positive(base_model)
    if str(options.get("base_missing")) == "nan":  # which JSON would write as null
        options["base_missing"] = "nan"
    job = yield from send_table("/fit", table, options, Job, file, **headers)
    if not wait:
        return job
    return card_of((yield from _job_calls.wait(job, timeout=timeout, progress=progress)))


def _file_of(base_model: Any) -> bytes:
    if (content := as_model_file(base_model)) is None:
        raise InvalidInputError(
            f"A server takes a fitted model of LightGBM's or XGBoost's, or its path, and this "
            f"{type(base_model).__name__} is neither. To serve a classifier of scikit-learn's, "
            "a forest or histogram boosting, fit TailClassifier(base_model=...), then save it and "
            "upload that file.",
            "invalid_base_model",
        )
    return content


def predict(
    table: Any, *, model: str | None = None, version: int | None = None, **options: Any
) -> Flow[Prediction]:
    """Predict each row, and say whether it is extreme."""
    options |= {"model": model, "version": version}
    index = table.index if is_pandas(table) else None
    reply = yield from send_table("/predict", table, options | {"format": "json"}, Prediction)
    return with_index(reply, index)


def evaluate(
    table: Any,
    labels: Any = None,
    *,
    model: str | None = None,
    version: int | None = None,
    against: int | str | None = None,
    **options: Any,
) -> Flow[AnyEvaluation]:
    """Say whether a model is any good on labelled rows, and if ``against`` is better."""
    options |= {"labels": labels, "model": model, "version": version, "against": against}
    return send_table("/evaluate", table, options, adapter(AnyEvaluation))


def inspect(table: Any, **options: Any) -> Flow[Inspection]:
    """Give each column's type, and how a fit with these options would use it."""
    return send_table("/inspect", table, options, Inspection)


def loss_ratio(
    loss: str | None = None,
    *,
    a: float | None = None,
    t: Any = None,
    df: float | None = None,
    values: Any = None,
    model: str | None = None,
    version: int | None = None,
) -> Flow[LossRatio]:
    """Trace ℓ(at)/ℓ(t) for a named loss, for your own as ``values`` at ``t``, or for a model's."""
    margins = [t] if isinstance(t, int | float) else t
    options = {"loss": loss, "a": a, "t": margins, "df": df, "values": values}
    body = json_body(as_options(options | {"model": model, "version": version}))
    return parsed(LossRatio, (yield Call("POST", "/loss-ratio", body)))


def margin_path(table: Any, labels: Any = None, **options: Any) -> Flow[MarginPath]:
    """Follow a ``loss``'s solution as λ falls, beside the max-margin hyperplane."""
    return send_table("/margin-path", table, options | {"labels": labels}, MarginPath)


def return_levels(table: Any, target: str | None = None, **options: Any) -> Flow[ReturnLevels]:
    """Give the level that a column passes once in so many years, and the period of a level."""
    options |= {"target": target}
    return send_table("/return-levels", as_record(table, target), options, ReturnLevels)
