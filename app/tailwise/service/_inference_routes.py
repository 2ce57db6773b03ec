"""The Open Inference Protocol (V2), for KServe, Triton and MLServer clients."""

from functools import partial

from fastapi import APIRouter, Request, Response

import tailwise
from tailwise.contract.errors import InvalidInputError

from ._answers import respond_json
from ._inference import HEADER_LENGTH, InferenceRequest, model_metadata, parse_inference
from ._openapi import takes
from ._state import state_of
from ._store_routes import Name, Version

router = APIRouter(tags=["open inference protocol"])

_EXAMPLE = {"inputs": [{"name": "rows", "shape": [1, 2], "datatype": "FP64", "data": [9400, 2]}]}
_TAKES = takes(InferenceRequest, "json", _EXAMPLE)


@router.get("/v2")
async def server_metadata() -> Response:
    """Name the server and its extensions."""
    return respond_json(
        {"name": "tailwise", "version": tailwise.__version__, "extensions": ["binary_tensor_data"]}
    )


@router.get("/v2/health/live")
async def server_live() -> Response:
    """Say that the process answers."""
    return respond_json({"live": True})


@router.get("/v2/health/ready")
async def server_ready() -> Response:
    """Say that the server can predict."""
    return respond_json({"ready": True})


@router.get("/v2/models/{name}")
def live_metadata(request: Request, name: Name) -> Response:
    """Describe the live version's tensors."""
    return _metadata(request, name, None)


@router.get("/v2/models/{name}/versions/{version}")
def version_metadata(request: Request, name: Name, version: Version) -> Response:
    """Describe a version's tensors."""
    return _metadata(request, name, version)


@router.get("/v2/models/{name}/ready")
def live_ready(request: Request, name: Name) -> Response:
    """Say that the live version can predict."""
    return _ready(request, name, None)


@router.get("/v2/models/{name}/versions/{version}/ready")
def version_ready(request: Request, name: Name, version: Version) -> Response:
    """Say that a version can predict."""
    return _ready(request, name, version)


@router.post("/v2/models/{name}/infer", openapi_extra=_TAKES)
async def live_infer(request: Request, name: Name) -> Response:
    """Predict the tensor `rows` with the live version."""
    return await _infer(request, name, None)


@router.post("/v2/models/{name}/versions/{version}/infer", openapi_extra=_TAKES)
async def version_infer(request: Request, name: Name, version: Version) -> Response:
    """Predict the tensor `rows` with a version."""
    return await _infer(request, name, version)


def _metadata(request: Request, name: str, version: int | None) -> Response:
    catalog = state_of(request).catalog
    return respond_json(model_metadata(catalog.find(name, version), catalog.versions_of(name)))


def _ready(request: Request, name: str, version: int | None) -> Response:
    state_of(request).catalog.find(name, version)
    return respond_json({"name": name, "ready": True})


async def _infer(request: Request, name: str, version: int | None) -> Response:
    length = request.headers.get(HEADER_LENGTH)
    if length is not None and not (length.isdecimal() and len(length) < 12):
        raise InvalidInputError(
            "Inference-Header-Content-Length must be a count of bytes.", "invalid_tensor"
        )
    parse = partial(parse_inference, name, version, None if length is None else int(length))
    return await state_of(request).predict(request, parse)
