"""The Open Inference Protocol (V2), for KServe, Triton and MLServer clients."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response

import tailwise
from tailwise.contract.table_options import Options

from ._answers import respond_json
from ._inference import HEADER_LENGTH, InferenceRequest, model_metadata, parse_inference
from ._openapi import spec
from ._state import state_of
from ._store_routes import Name, Version

router = APIRouter(tags=["open inference protocol"])

_EXAMPLE = {"inputs": [{"name": "rows", "shape": [1, 2], "datatype": "FP64", "data": [9400, 2]}]}
_INFER = spec(None, InferenceRequest, "json", _EXAMPLE)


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


async def _live(name: Name) -> tuple[str, int | None]:
    return name, None


async def _numbered(name: Name, version: Version) -> tuple[str, int | None]:
    return name, version


def _add_routes(kind: str, path: str, locate: Any) -> None:
    """The routes of the live version, or those of one that the path numbers."""

    @router.get(path, name=f"{kind}_metadata")
    def metadata(request: Request, which: Annotated[Any, Depends(locate)]) -> Response:
        """Describe the version's tensors."""
        catalog = state_of(request).catalog
        return respond_json(model_metadata(catalog.find(*which), catalog.versions_of(which[0])))

    @router.get(f"{path}/ready", name=f"{kind}_ready")
    def ready(request: Request, which: Annotated[Any, Depends(locate)]) -> Response:
        """Say that the version can predict."""
        return respond_json({"name": state_of(request).catalog.find(*which).name, "ready": True})

    @router.post(f"{path}/infer", name=f"{kind}_infer", **_INFER)
    async def infer(request: Request, which: Annotated[Any, Depends(locate)]) -> Response:
        """Predict the tensor `rows`."""
        parse = partial(parse_inference, which, request.headers.get(HEADER_LENGTH))
        return await state_of(request).predict(request, Options, parse)


_add_routes("live", "/v2/models/{name}", _live)
_add_routes("version", "/v2/models/{name}/versions/{version}", _numbered)
