"""Classification and regression that stay accurate on the largest inputs.

The public names are listed in ``__init__.pyi``. Each is imported on first use, so the SDK
starts without scikit-learn.
"""

import lazy_loader

from tailwise import _old_paths

_old_paths.install()

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.2.0"
