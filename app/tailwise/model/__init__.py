"""A fitted model: how it is fitted, stored and evaluated, and the notices about its rows. Internal.

The server, the estimators and ``load`` all hold a ``Model``, and call these same functions.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
