"""A user's own fitted model: read from its file, and matched to a table's columns. Internal.

Names are imported on first use, so that only a fit with a base model needs Treelite.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
