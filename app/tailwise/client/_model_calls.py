"""The SDK's calls on models, their versions and their traffic."""

import io
import json
import os
import zipfile
from datetime import date
from pathlib import Path
from typing import Any

from tailwise.contract.monitoring import AnyPerformance, Drift, Outcomes
from tailwise.contract.replies import Card, ModelColumns, ModelDetail, ModelList, ModelSummary
from tailwise.inputs.payload import as_options

from ._flow import Call, Flow
from ._requests import adapter, foreign_reply, json_body, opened, parsed, segment, send_table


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


def drift(name: str, version: int | None = None, *, since: date | str | None = None) -> Flow[Drift]:
    """Say which columns of the rows being scored have moved from those of training."""
    query = _query({"version": version, "since": since})
    return parsed(Drift, (yield Call("GET", f"{_path(name)}/drift", query)))


def outcomes(
    name: str, table: Any, labels: Any = None, *, id: str, **options: Any
) -> Flow[Outcomes]:
    """Store labels under the ids that predictions were recorded with. It is safe to repeat."""
    options |= {"labels": labels, "id": id}
    return send_table(f"{_path(name)}/outcomes", table, options, Outcomes)


def performance(
    name: str, version: int | None = None, *, since: date | str | None = None, **options: Any
) -> Flow[AnyPerformance]:
    """Evaluate the recorded predictions that have outcomes, beside any shadow's."""
    query = _query(options | {"version": version, "since": since})
    response = yield Call("GET", f"{_path(name)}/performance", query)
    return parsed(adapter(AnyPerformance), response)


def shadow(name: str, version: int | None) -> Flow[ModelDetail]:
    """Have a version score the live one's recorded requests too; or with None, stop that."""
    call = Call("DELETE", f"{_path(name)}/shadow", {})
    if version is not None:
        call = Call("PUT", f"{_path(name)}/shadow", json_body({"version": version}))
    return parsed(ModelDetail, (yield call))


def _query(options: dict[str, Any]) -> dict[str, Any]:
    """The arguments of a request whose options are in its query, where a list is JSON."""
    stated = as_options(options).items()
    return {
        "params": {k: json.dumps(v) if isinstance(v, list | tuple) else str(v) for k, v in stated}
    }


def _path(name: str, version: int | None = None) -> str:
    return f"/models/{segment(name)}" + ("" if version is None else f"/versions/{segment(version)}")
