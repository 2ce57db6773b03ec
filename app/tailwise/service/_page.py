"""The web page and the API's documentation: static files that call only the public routes."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

router = APIRouter(include_in_schema=False)

_FILES = StaticFiles(directory=Path(__file__).with_name("static"))
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": f"{_POLICY}; img-src 'self'; require-trusted-types-for 'script'",
    # The browser asks each time, so that an upgrade never mixes old modules with new.
    "cache-control": "no-cache",
    "referrer-policy": "no-referrer",
}


@router.get("/")
async def page(request: Request) -> Response:
    """Give the page."""
    return await static_file(request, "index.html")


@router.get("/docs")
async def docs(request: Request) -> Response:
    """Give Swagger UI, which writes HTML and has its icons inline."""
    response = await static_file(request, "docs.html")
    response.headers["content-security-policy"] = f"{_POLICY}; img-src 'self' data:"
    return response


@router.get("/static/{name:path}")
async def static_file(request: Request, name: str) -> Response:
    """Give one of the page's files."""
    response = await _FILES.get_response(name, request.scope)
    response.headers.update(_HEADERS)
    if name.endswith(".js"):  # Windows may type scripts as text/plain, which browsers refuse
        response.headers["content-type"] = "text/javascript; charset=utf-8"
    return response
