"""The OpenAPI document, drawn from the option and reply models when it is first asked for.

Routes read their own bodies, because a table may be JSON, a file or a form. So FastAPI knows
their paths, and ``documented`` supplies the rest.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from tailwise._replies import Problem

from ._answers import JSON, MEDIA_TYPES

F = TypeVar("F", bound=Callable[..., Any])

_REFERENCE = "#/components/schemas/{model}"
_BINARY = {"type": "string", "format": "binary"}
_CELL = {"type": ["number", "string", "boolean", "null"]}
_ROWS = {
    "type": "array",
    "minItems": 1,
    "description": "Rows as arrays (see `columns`) or as objects; null is a missing value.",
    "items": {
        "anyOf": [
            {"type": "array", "items": _CELL},
            {"type": "object", "additionalProperties": _CELL},
        ]
    },
}
_FORM = {
    "type": "object",
    "required": ["file"],
    "properties": {
        "file": _BINARY,
        "options": {"type": "string", "description": "Options, as a JSON object."},
    },
}


class Spec(NamedTuple):
    """What a route takes and gives.

    ``body`` is "table", "json" (the options alone) or "file". A reply of None has no body, and
    one that is a string is that media type.
    """

    replies: dict[int, type[BaseModel] | str | None]
    options: type[BaseModel] | None = None
    body: str | None = None
    example: dict[str, Any] | None = None


_SPECS: dict[str, Spec] = {}


def documented(*arguments: Any, **keywords: Any) -> Callable[[F], F]:
    """Attach a ``Spec`` to a route's function, whose name is its operation id."""

    def attach(function: F) -> F:
        _SPECS[function.__name__] = Spec(*arguments, **keywords)
        return function

    return attach


def describe(app: FastAPI) -> dict[str, Any]:
    """The whole document."""
    document = get_openapi(
        title=app.title, version=app.version, description=app.description, routes=app.routes
    )
    named = [m for spec in _SPECS.values() for m in (spec.options, *spec.replies.values())]
    models = dict.fromkeys(model for model in (Problem, *named) if isinstance(model, type))
    _, definitions = models_json_schema(
        [(model, "validation") for model in models], ref_template=_REFERENCE
    )
    schemas = definitions["$defs"]
    for operations in document["paths"].values():
        for operation in operations.values():
            _complete(operation, _SPECS[operation["operationId"]], schemas)
    document["components"] = {
        "schemas": schemas,
        "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
    }
    document["security"] = [{"key": []}, {}]
    return document


def _complete(operation: dict[str, Any], spec: Spec, schemas: dict[str, Any]) -> None:
    options = schemas[spec.options.__name__] if spec.options else {"properties": {}}
    example = spec.example or {}
    if spec.body != "json":
        operation.setdefault("parameters", []).extend(
            _parameter(name, schema, None if spec.body else example.get(name))
            for name, schema in options["properties"].items()
            if name != "labels"
        )
    if spec.body:
        operation["requestBody"] = {"required": True, "content": _content(spec, options)}
    operation["responses"] = {str(status): _response(kind) for status, kind in spec.replies.items()}
    operation["responses"] |= {
        "4XX": _response(Problem) | {"description": "The caller's fault."},
        "5XX": _response(Problem) | {"description": "Busy or down; see `Retry-After`."},
    }
    if "format" in options["properties"]:
        others = (media for media in MEDIA_TYPES.values() if media != JSON)
        operation["responses"]["200"]["content"] |= {media: {"schema": _BINARY} for media in others}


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


def _content(spec: Spec, options: dict[str, Any]) -> dict[str, Any]:
    file = {"application/octet-stream": {"schema": _BINARY}}
    if spec.body == "file":
        return file
    if spec.body == "json":
        return {JSON: {"schema": options, "example": spec.example}}
    table = options | {"properties": {"rows": _ROWS} | options["properties"], "required": ["rows"]}
    return {
        JSON: {"schema": table, "example": spec.example},
        "text/csv": {"schema": {"type": "string"}},
        "multipart/form-data": {"schema": _FORM},
    } | file


def _response(kind: type[BaseModel] | str | None) -> dict[str, Any]:
    if kind is None:
        return {"description": "Done."}
    if isinstance(kind, str):
        return {"description": "Done.", "content": {kind: {"schema": {}}}}
    schema = {"$ref": _REFERENCE.format(model=kind.__name__)}
    return {"description": kind.__doc__, "content": {JSON: {"schema": schema}}}
