"""Fit, predict, evaluate and diagnose, written once for HTTP and the command line. Internal.

Names are imported on first use, so that serving never loads scikit-learn.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
