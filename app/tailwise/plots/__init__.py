"""The web page's diagnostics as matplotlib figures, for a notebook or a report.

Each function returns a ``Figure``. Those with an ``ax`` draw on it, if it is given.
"""

from importlib.util import find_spec
from typing import Any

import lazy_loader

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    # Refusing at import would break `from tailwise import *` for those without the extra.
    if name in __all__ and find_spec("matplotlib") is None:
        raise ModuleNotFoundError(
            "tailwise.plots needs matplotlib; install it, or tailwise with its `plots` extra.",
            name="matplotlib",
        )
    return _load(name)
