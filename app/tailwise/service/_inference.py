"""Tensors of the Open Inference Protocol (V2), in JSON and in its binary extension."""

import math
from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, TypeAdapter, ValidationError

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.option_text import from_text
from tailwise.contract.options import PredictOptions, foreign_options, parse
from tailwise.contract.outputs import OUTPUTS, Output, outputs_in
from tailwise.model import Model
from tailwise.monitoring import Served
from tailwise.tables import Coded, as_unicode, parse_json
from tailwise.usecases import Context, Submission, check_prediction_size, predict, predict_numbers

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
# The path names the model, and the reply is tensors. Clients add parameters of their own too.
_OPTIONS = PredictOptions.model_fields.keys() - {"model", "version", "format", "keep", "id"}
_NOT_PARAMETERS = {*OUTPUTS, "model", "version", "warnings"}
_SWITCH = TypeAdapter(bool)


class _Part(BaseModel):
    # Clients add fields of their own, which are ignored.
    model_config = ConfigDict(defer_build=True)

    parameters: dict[str, Any] | None = None

    def parameter(self, name: str, default: Any = None) -> Any:
        return (self.parameters or {}).get(name, default)

    def switch(self, name: str, default: bool) -> bool:
        """A parameter that is true or false, read as the options of ``/predict`` are."""
        try:
            value = self.parameter(name)
            return default if value is None else _SWITCH.validate_python(value)
        except ValidationError:
            raise _refusal(f"the parameter `{name}` must be true or false") from None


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
    """Its ``parameters`` may hold the options of `/predict`, but `keep`, `id` and `format`."""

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
    tensor = request.inputs.pop()
    values, width = _values(tensor, content[split:]), tensor.shape[-1]
    given = (request.parameters or {}).items()
    stated = {name: value for name, value in given if name in _OPTIONS and value is not None}
    # The protocol's parameters cannot be lists, but a list may be written as text.
    texts = [(name, value) for name, value in stated.items() if isinstance(value, str)]
    options = parse(PredictOptions, {"explain": True} | stated | from_text(PredictOptions, texts))
    options.model, options.version = which
    if request.outputs:
        needed = {OUTPUTS.get(choice.name, Output()).option for choice in request.outputs}
        options.explain, options.reasons = "explain" in needed, "reasons" in needed
        options.mean = "mean" in needed or options.mean
    work = partial(_answer, request, values, width, options)
    return Parsed(work, len(values) // width, which, options)


def _answer(
    request: InferenceRequest, values: list[Any], width: int, options: Any, context: Context
) -> Answer:
    model = context.find(options.model, options.version)
    # As a list, a row takes many times the room that it took in a binary tensor.
    check_prediction_size(model, len(values) // width, options, context.limits)
    rows = [values[start : start + width] for start in range(0, len(values), width)]
    scored = predict(rows, options, context.holding(model))
    reply, served = scored.reply, Served.of(scored)
    columns, outputs, blobs = outputs_in(reply), [], []
    choices = request.outputs or [OutputChoice(name=name) for name in columns]
    is_binary = request.switch("binary_data_output", False)
    for choice in {choice.name: choice for choice in choices}.values():
        if (column := columns.get(choice.name)) is None:
            raise _absent(choice.name, model)
        datatype = _datatype(column)
        column = column.to_pylist() if isinstance(column, Coded) else column
        array = np.asarray(column, _DTYPES.get(datatype, object))
        output: dict[str, Any] = {"name": choice.name, "datatype": datatype, "shape": array.shape}
        data = _texts(array) if datatype == "BYTES" else array.ravel()
        if choice.switch("binary_data", is_binary):
            blobs.append(_packed(data))
            outputs.append(output | {"parameters": {"binary_data_size": len(blobs[-1])}})
        else:
            outputs.append(output | {"data": data})
    head = to_json(
        {"model_name": reply["model"], "model_version": str(reply["version"]), "outputs": outputs}
        | ({} if request.id is None else {"id": request.id})
        | {"parameters": _parameters(reply)}
    )
    if not blobs:
        return Answer(head, served=served)
    headers = [(HEADER_LENGTH, str(len(head)))]
    return Answer(b"".join([head, *blobs]), "application/octet-stream", headers, served)


def model_metadata(model: Model, versions: list[int]) -> dict[str, Any]:
    """The protocol's description of a model."""
    columns, reply = model.schema.inputs, _no_rows(model)
    datatype = "BYTES" if any(column.kind in ("category", "date") for column in columns) else "FP64"
    outputs = [
        {"name": name, "datatype": _datatype(column), "shape": _shape(name, column)}
        for name, column in outputs_in(reply).items()
    ]
    fixed = {name: value for name, value in reply.items() if name not in _OPTIONS}
    return {
        "name": model.name,
        "versions": [str(version) for version in versions],
        "platform": "tailwise",
        "inputs": [{"name": "rows", "datatype": datatype, "shape": [-1, len(columns)]}],
        "outputs": outputs,
        "parameters": _parameters({"columns": model.schema.columns} | fixed),
    }


def _no_rows(model: Model) -> dict[str, Any]:
    """A reply with every output that the model can give."""
    asked: dict[str, Any] = {"explain": True, "reasons": True, "levels": [0.0]}
    asked |= {"mean": True, "layers": [[0.0, 1.0]], "shortfalls": [0.5]}
    for name in foreign_options(model.task.name, PredictOptions):
        asked.pop(name, None)
    return predict_numbers(model.no_rows(), PredictOptions(**asked))[0]


def _shape(name: str, column: Any) -> list[int]:
    """A dimension that a request chooses is -1."""
    return [-1, -1] if OUTPUTS[name].columns in _OPTIONS else [-1, *column.shape[1:]]


def _parameters(reply: dict[str, Any]) -> dict[str, Any]:
    """The fields that are not outputs. A parameter is a scalar, so a list is JSON text."""
    found = {
        name: to_json(value).decode() if isinstance(value, list | tuple | dict) else value
        for name, value in reply.items()
        if name not in _NOT_PARAMETERS and (value or name != "notices")
    }
    return found | ({"warnings": " ".join(texts)} if (texts := reply.get("warnings")) else {})


def _absent(name: str, model: Model) -> InvalidInputError:
    if name in (known := outputs_in(_no_rows(model))):
        return _refusal(f"the output {name!r} needs the parameter `{OUTPUTS[name].option}`")
    return _refusal(f"there is no output {name!r:.80}; choose from {', '.join(known)}")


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


def _values(tensor: InputTensor, binary: bytes) -> list[Any]:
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
    return values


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
