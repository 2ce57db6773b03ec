"""Binary classification in extreme regions (Jalalzai, Clémençon and Sabourin, NeurIPS 2018).

Names are imported on first use, so that the runtime can share this package's kernels without
importing scikit-learn.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
