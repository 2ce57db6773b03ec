"""Tensors of the Open Inference Protocol (V2), in JSON and in its binary extension."""

import math
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from tailwise._errors import InvalidInputError
from tailwise._options import PredictOptions, parse
from tailwise.tables import Coded
from tailwise.usecases import Context, Model, Submission, parse_json, score

from ._answers import Answer, to_json

HEADER_LENGTH = "inference-header-content-length"

_DTYPES = {
    "BOOL": "?",
    **{f"INT{8 * size}": f"<i{size}" for size in (1, 2, 4, 8)},
    **{f"UINT{8 * size}": f"<u{size}" for size in (1, 2, 4, 8)},
    **{f"FP{8 * size}": f"<f{size}" for size in (2, 4, 8)},
}
_PLAIN_OUTPUTS = ("prediction", "probability", "region", "radius")
_EXPLAINED_OUTPUTS = ("angle", "driver", "beyond_training", "n_missing")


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
    """Its ``parameters`` may hold `cutoff` and `explain`."""

    id: str | None = None
    inputs: list[InputTensor] = Field(min_length=1, max_length=1)
    outputs: list[OutputChoice] | None = Field(None, max_length=16)


def inference_answer(
    name: str, version: int | None, header_length: int | None, sent: Submission, context: Context
) -> Answer:
    """Answer a request whose first ``header_length`` bytes are JSON, and the rest a tensor."""
    content = sent.content()
    split = len(content) if header_length is None else header_length
    request = _request(parse_json(content[:split]))
    model = context.find(name, version)
    datatypes = _datatypes(model)
    choices = request.outputs or [
        OutputChoice(name=output)
        for output in (datatypes if request.parameter("explain") else _PLAIN_OUTPUTS)
    ]
    if unknown := [choice.name for choice in choices if choice.name not in datatypes]:
        raise _refusal(f"there is no output {unknown[0]!r:.80}; choose from {', '.join(datatypes)}")
    explain = any(choice.name in _EXPLAINED_OUTPUTS for choice in choices)
    options = parse(PredictOptions, {"cutoff": request.parameter("cutoff"), "explain": explain})
    reply, tally, *_ = score(model, _rows(request.inputs[0], content[split:]), options, context)

    outputs, blobs = [], []
    for choice in choices:
        datatype = datatypes[choice.name]
        column = reply[choice.name]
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
        {"model_name": model.name, "model_version": str(model.version), "outputs": outputs}
        | ({} if request.id is None else {"id": request.id})
        | ({"parameters": {"warnings": " ".join(reply["warnings"])}} if reply["warnings"] else {})
    )
    if not blobs:
        return Answer(head, scored=(model.name, tally))
    headers = [(HEADER_LENGTH, str(len(head)))]
    body = b"".join([head, *blobs])
    return Answer(body, 200, "application/octet-stream", headers, (model.name, tally))


def model_metadata(model: Model, versions: list[int]) -> dict[str, Any]:
    """The protocol's description of a model."""
    columns = list(model.schema.columns)
    shapes = {"angle": [-1, len(model.tail_names)]}
    return {
        "name": model.name,
        "versions": [str(version) for version in versions],
        "platform": "tailwise",
        "inputs": [{"name": "rows", "datatype": "FP64", "shape": [-1, len(columns)]}],
        "outputs": [
            {"name": name, "datatype": datatype, "shape": shapes.get(name, [-1])}
            for name, datatype in _datatypes(model).items()
        ],
    }


def _datatypes(model: Model) -> dict[str, str]:
    kinds = {"b": "BOOL", "i": "INT64", "f": "FP64"}
    label = kinds.get(np.array(model.labels).dtype.kind, "BYTES")
    datatypes = (label, "FP64", "BYTES", "FP64", "FP64", "BYTES", "BOOL", "INT64")
    return dict(zip(_PLAIN_OUTPUTS + _EXPLAINED_OUTPUTS, datatypes, strict=True))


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
