"""The SDK's calls on models and their versions."""

import io
import os
import zipfile
from pathlib import Path

from tailwise.contract.replies import Card, ModelColumns, ModelDetail, ModelList, ModelSummary
from tailwise.inputs.payload import as_options

from ._flow import Call, Flow
from ._requests import foreign_reply, json_body, opened, parsed, segment


def list_models() -> Flow[list[ModelSummary]]:
    """Every model, with its versions and the live one."""
    return parsed(ModelList, (yield Call("GET", "/models", {}))).models


def get(name: str, version: int | None = None) -> Flow[ModelDetail]:
    """A version's card, by default the live one's, with the model's ``live`` and ``versions``."""
    return parsed(ModelDetail, (yield Call("GET", _path(name, version), {})))


def columns(name: str, version: int | None = None) -> Flow[ModelColumns]:
    """The columns that a version takes, by default the live one, with their typical values."""
    if version is None:
        version = (yield from get(name)).version
    return parsed(ModelColumns, (yield Call("GET", f"{_path(name, version)}/columns", {})))


def promote(name: str, version: int) -> Flow[ModelDetail]:
    """Make a version live, which is also how to roll back."""
    call = Call("POST", f"{_path(name)}/promote", json_body({"version": version}))
    return parsed(ModelDetail, (yield call))


def upload(
    name: str, file: str | os.PathLike[str] | bytes, *, promote: bool | None = None
) -> Flow[Card]:
    """Store a model file, given by its path or its bytes, as the next version."""
    if not isinstance(file, bytes):
        with opened(file) as source:
            file = source.read()
    arguments = {"content": file, "params": as_options({"promote": promote})}
    call = Call("POST", f"{_path(name)}/versions", arguments, repeatable=False)
    return parsed(Card, (yield call))


def download(
    name: str, version: int | None = None, path: str | os.PathLike[str] | None = None
) -> Flow[bytes]:
    """A version's model file, by default the live one's. It is also written to any ``path``."""
    if version is None:
        version = (yield from get(name)).version
    response = yield Call("GET", f"{_path(name, version)}/file", {})
    if not zipfile.is_zipfile(io.BytesIO(response.content)):
        raise foreign_reply(response)
    if path is not None:
        Path(path).write_bytes(response.content)
    return response.content


def delete(name: str, version: int | None = None, *, force: bool = False) -> Flow[None]:
    """Delete a version that is not live, or a whole model, which needs ``force`` if one is live."""
    params = {"force": force} if version is None else {}
    response = yield Call("DELETE", _path(name, version), {"params": params}, repeatable=False)
    if response.status_code != 204:
        raise foreign_reply(response)


def _path(name: str, version: int | None = None) -> str:
    return f"/models/{segment(name)}" + ("" if version is None else f"/versions/{segment(version)}")
