"""The requests in the OpenAPI document. FastAPI describes the paths and the replies.

Routes read their own bodies, because a table may be JSON, a file or a form. So each route declares
its request with ``spec``, and ``describe`` expands those declarations when the document is first
asked for.
"""

from typing import Annotated, Any, Literal

from fastapi import FastAPI
from pydantic import BaseModel, Field, TypeAdapter

from tailwise.contract.options import FitOptions
from tailwise.contract.replies import Problem
from tailwise.inputs.base_model import FORMATS

from ._media import JSON

ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "The caller's fault."},
    "5XX": {"model": Problem, "description": "Busy or down; see `Retry-After`."},
}

_BINARY = {"type": "string", "format": "binary"}
_Cell = float | str | bool | None
_Rows = Annotated[
    list[list[_Cell] | dict[str, _Cell]],
    Field(min_length=1, description="Arrays (see `columns`) or objects; null is a missing value."),
]
_FORM: dict[str, Any] = {
    "type": "object",
    "required": ["file"],
    "properties": {
        "file": _BINARY,
        "options": {"type": "string", "description": "Options, as a JSON object."},
    },
}
_BASE_MODEL = _BINARY | {"description": f"Your own model, to keep for the bulk rows: {FORMATS}."}
_FIT_FORM = _FORM | {"properties": _FORM["properties"] | {"base_model": _BASE_MODEL}}
_OPTIONS: dict[str, type[BaseModel]] = {}


def spec(
    reply: Any,
    options: type[BaseModel],
    body: Literal["table", "json", "file", ""] = "",
    example: Any = None,
) -> dict[str, Any]:
    """The arguments of a route that reads its own options. A "json" body holds only options."""
    _OPTIONS[name := options.__name__] = options
    return {"response_model": reply, "openapi_extra": {"x-takes": [name, body, example or {}]}}


def gives(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """A route's ``responses``, for a reply that may be a file."""
    return {200: {"content": {media_type: {"schema": _BINARY} for media_type in media_types}}}


def describe(app: FastAPI) -> dict[str, Any]:
    """The whole document."""
    document = FastAPI.openapi(app)
    schemas = document["components"]["schemas"]
    for name, model in _OPTIONS.items():
        schemas[name] = model.model_json_schema(ref_template="#/components/schemas/{model}")
        schemas |= schemas[name].pop("$defs", {})
    for operation in (op for verbs in document["paths"].values() for op in verbs.values()):
        name, body, example = operation.pop("x-takes", ("", "", {}))
        if name and body != "json":
            operation.setdefault("parameters", []).extend(
                _parameter(option, schema, None if body else example.get(option))
                for option, schema in schemas[name]["properties"].items()
                if option != "labels"
            )
        if body:
            content = _content(body, schemas[name], example)
            if name == FitOptions.__name__:
                content["multipart/form-data"] = {"schema": _FIT_FORM}
            operation["requestBody"] = {"required": True, "content": content}
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    return document | {"security": [{"key": []}, {}]}


def _parameter(name: str, schema: dict[str, Any], example: Any) -> dict[str, Any]:
    # With no default, an interactive page sends only what is typed, which cannot contradict a body.
    members = [member for member in schema.get("anyOf", [schema]) if member.get("type") != "null"]
    typed = members[0] if len(members) == 1 else {"anyOf": members}
    parameter = {
        "name": name,
        "in": "query",
        "description": schema.get("description", ""),
        "schema": {key: value for key, value in typed.items() if key != "default"},
    }
    return parameter if example is None else parameter | {"example": example}


def _content(body: str, options: dict[str, Any], example: Any) -> dict[str, Any]:
    file = {"application/octet-stream": {"schema": _BINARY}}
    if body == "file":
        return file
    if body == "json":
        return {JSON: {"schema": options, "example": example}}
    rows = {"rows": TypeAdapter(_Rows).json_schema()}
    table = options | {"properties": rows | options["properties"], "required": ["rows"]}
    return {
        JSON: {"schema": table, "example": example},
        "text/csv": {"schema": {"type": "string"}},
        "application/jsonl": {"schema": {"type": "string"}},
        "multipart/form-data": {"schema": _FORM},
    } | file
