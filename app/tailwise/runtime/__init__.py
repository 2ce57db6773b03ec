"""A fitted model as plain arrays: the kernels that score it and the file that stores it.

Names are imported on first use. Only ``export`` brings in scikit-learn.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
