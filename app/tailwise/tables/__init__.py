"""Users' files and JSON rows as one table, that table as numbers, and scores as files."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
