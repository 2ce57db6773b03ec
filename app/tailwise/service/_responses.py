"""Answers as the responses that routes return."""

from typing import Any

from starlette.responses import Response

from ._answers import JSON, Answer, to_json


def respond(answer: Answer) -> Response:
    """A response whose body is already encoded."""
    return Response(answer.body, answer.status, dict(answer.headers), answer.media_type)


def respond_json(content: Any, status: int = 200, location: str | None = None) -> Response:
    """A JSON response."""
    return Response(to_json(content), status, {"location": location} if location else None, JSON)
