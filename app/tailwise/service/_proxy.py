"""Serving under a path prefix, such as ``https://example.com/tailwise/``."""

import re

from starlette.types import Scope

from tailwise.system.settings import PATH_PREFIX

_SOUND_PREFIX = re.compile(PATH_PREFIX)


def route_path(scope: Scope, configured: str, forwarded: bytes) -> str:
    """The path within the service. The scope gains the prefix, as ASGI's ``root_path``.

    A proxy may leave a ``configured`` prefix on the path. One that it ``forwarded`` it took off.
    """
    path: str = scope["path"]
    if prefix := configured.rstrip("/"):
        if f"{path}/".startswith(f"{prefix}/"):
            path = path.removeprefix(prefix)
    elif _SOUND_PREFIX.fullmatch(text := forwarded.decode("latin-1")):
        prefix = text.rstrip("/")
    scope["root_path"], scope["path"] = prefix, prefix + path
    return path
