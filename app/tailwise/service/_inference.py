"""Tensors of the Open Inference Protocol (V2), in JSON and in its binary extension."""

import math
from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.option_text import from_text
from tailwise.contract.options import PredictOptions, parse, task_options
from tailwise.contract.outputs import OUTPUTS, Output, outputs_in
from tailwise.model import Model
from tailwise.tables import Coded, as_unicode, parse_json
from tailwise.usecases import Context, Submission, predict, predict_numbers

from ._answers import Answer, to_json
from ._lanes import Parsed

HEADER_LENGTH = "inference-header-content-length"

_DTYPES = {
    "BOOL": "?",
    **{f"INT{8 * size}": f"<i{size}" for size in (1, 2, 4, 8)},
    **{f"UINT{8 * size}": f"<u{size}" for size in (1, 2, 4, 8)},
    **{f"FP{8 * size}": f"<f{size}" for size in (2, 4, 8)},
}
_DATATYPES = {"b": "BOOL", "i": "INT64", "f": "FP64"}


class _Part(BaseModel):
    # Clients add fields of their own, which are ignored.
    model_config = ConfigDict(defer_build=True)

    parameters: dict[str, Any] | None = None

    def parameter(self, name: str, default: Any = None) -> Any:
        return (self.parameters or {}).get(name, default)


class InputTensor(_Part):
    """The table: one row for each entry of the first dimension."""

    name: Literal["rows"]
    shape: list[NonNegativeInt] = Field(min_length=1, max_length=2)
    datatype: str
    data: list[Any] | None = None


class OutputChoice(_Part):
    """An output to return, named as in ``/predict``."""

    name: str


class InferenceRequest(_Part):
    """Its ``parameters`` may hold `explain`, `reasons`, and the options of the model's task."""

    id: str | None = None
    inputs: list[InputTensor] = Field(min_length=1, max_length=1)
    outputs: list[OutputChoice] | None = Field(None, max_length=16)


def parse_inference(
    which: tuple[str, int | None], length: str | None, sent: Submission
) -> Parsed[Answer]:
    """A request for a model's name and version: ``length`` bytes of JSON, and then a tensor."""
    if length is not None and not (length.isdecimal() and len(length) < 12):
        raise InvalidInputError(
            "Inference-Header-Content-Length must be a count of bytes.", "invalid_tensor"
        )
    content = sent.content()
    split = len(content) if length is None else int(length)
    request = _request(parse_json(as_unicode(content[:split], sent.charset)))
    rows = _rows(request.inputs.pop(), content[split:])
    needed = {OUTPUTS.get(choice.name, Output()).option for choice in request.outputs or []}
    switches = {
        name: name in needed if needed else bool(request.parameter(name, default))
        for name, default in (("explain", True), ("reasons", False))
    }
    stated = {name: request.parameter(name) for name in task_options(PredictOptions)}
    # Some clients send no lists, but a list may be written as text.
    texts = [(name, value) for name, value in stated.items() if isinstance(value, str)]
    options = parse(PredictOptions, stated | from_text(PredictOptions, texts) | switches)
    options.model, options.version = which
    work = partial(_answer, request, rows, options)
    return Parsed(work, rows, which, options.reasons, options.count_numbers())


def _answer(request: InferenceRequest, rows: list[Any], options: Any, context: Context) -> Answer:
    reply, counts, _ = predict(rows, options, context)
    columns, outputs, blobs = outputs_in(reply), [], []
    for choice in request.outputs or [OutputChoice(name=name) for name in columns]:
        if (column := columns.get(choice.name)) is None:
            if needed := OUTPUTS.get(choice.name, Output()).option:
                raise _refusal(f"the output {choice.name!r} needs the parameter `{needed}`")
            known = ", ".join(_no_rows(context.find(options.model, options.version)))
            raise _refusal(f"there is no output {choice.name!r:.80}; choose from {known}")
        datatype = _datatype(column)
        column = column.to_pylist() if isinstance(column, Coded) else column
        values = np.asarray(column, _DTYPES.get(datatype, object))
        output: dict[str, Any] = {"name": choice.name, "datatype": datatype, "shape": values.shape}
        data = _texts(values) if datatype == "BYTES" else values.ravel()
        if choice.parameter("binary_data", request.parameter("binary_data_output")):
            blobs.append(_packed(data))
            outputs.append(output | {"parameters": {"binary_data_size": len(blobs[-1])}})
        else:
            outputs.append(output | {"data": data})
    head = to_json(
        {"model_name": reply["model"], "model_version": str(reply["version"]), "outputs": outputs}
        | ({} if request.id is None else {"id": request.id})
        | ({"parameters": {"warnings": " ".join(reply["warnings"])}} if reply["warnings"] else {})
    )
    if not blobs:
        return Answer(head, scored=(reply["model"], counts))
    headers = [(HEADER_LENGTH, str(len(head)))]
    return Answer(
        b"".join([head, *blobs]), "application/octet-stream", headers, (reply["model"], counts)
    )


def model_metadata(model: Model, versions: list[int]) -> dict[str, Any]:
    """The protocol's description of a model."""
    columns = model.schema.inputs
    datatype = "BYTES" if any(column.kind in ("category", "date") for column in columns) else "FP64"
    return {
        "name": model.name,
        "versions": [str(version) for version in versions],
        "platform": "tailwise",
        "inputs": [{"name": "rows", "datatype": datatype, "shape": [-1, len(columns)]}],
        "outputs": [
            {"name": name, "datatype": _datatype(column), "shape": [-1, *column.shape[1:]]}
            for name, column in _no_rows(model).items()
        ],
    }


def _no_rows(model: Model) -> dict[str, Any]:
    """Every output of a model but its reasons, with its type and its width."""
    X = np.empty((0, model.predictor.n_features))
    return outputs_in(predict_numbers(model, X, PredictOptions.model_construct(explain=True))[0])


def _datatype(column: Any) -> str:
    values = np.array(column.levels) if isinstance(column, Coded) else column
    return _DATATYPES.get(values.dtype.kind, "BYTES")


def _request(document: Any) -> InferenceRequest:
    try:
        return InferenceRequest.model_validate(document)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "the body"
        raise _refusal(f"{where}: {problem['msg']}") from None


def _rows(tensor: InputTensor, binary: bytes) -> list[Any]:
    if tensor.datatype != "BYTES" and tensor.datatype not in _DTYPES:
        raise _refusal(f"the datatype must be BYTES or one of {', '.join(_DTYPES)}")
    size = tensor.parameter("binary_data_size", 0)
    if tensor.shape[0] == 0 and not (tensor.data or binary):
        raise InvalidInputError("The batch has no rows; send at least one.", "no_rows")
    if size != len(binary) or bool(size) == bool(tensor.data):
        raise _refusal("`rows` needs either `data`, or as many bytes as its `binary_data_size`")
    values = tensor.data or _unpacked(binary, tensor.datatype)
    width = tensor.shape[-1]
    if all(isinstance(row, list) and len(row) == width for row in values):
        values = [value for row in values for value in row]
    if not values or len(values) != math.prod(tensor.shape):
        raise _refusal(f"`rows` has the shape {tensor.shape}, but {len(values):,} values")
    return [values[start : start + width] for start in range(0, len(values), width)]


def _unpacked(binary: bytes, datatype: str) -> list[Any]:
    try:
        if datatype != "BYTES":
            return np.frombuffer(binary, _DTYPES[datatype]).tolist()
        texts, end = [], 0
        while end < len(binary):  # each text follows its length
            start = end + 4
            end = start + int.from_bytes(binary[end:start], "little")
            texts.append(binary[start:end].decode())
        if end == len(binary):
            return texts
    except ValueError:
        pass
    raise _refusal(f"the bytes of `rows` are not a whole number of {datatype} values")


def _texts(values: Any) -> list[str]:
    return ["" if value is None else str(value) for value in values]


def _packed(data: Any) -> bytes:
    if isinstance(data, np.ndarray):
        return data.tobytes()
    return b"".join(len(text).to_bytes(4, "little") + text for text in map(str.encode, data))


def _refusal(reason: str) -> InvalidInputError:
    return InvalidInputError(f"The inference request is not valid: {reason}.", "invalid_tensor")
