"""The use cases over HTTP. Internal.

Names are imported on first use, so that worker processes load no web framework.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
