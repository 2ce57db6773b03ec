"""What a model predicts: one package for each task, and the model that has one. Internal."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
