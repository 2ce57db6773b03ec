"""Margin losses with thin and fat tails, after Buet-Golfouse, *Narrow Margins* (ICML 2021).

The public names are listed in ``__init__.pyi``. Only ``MarginClassifier`` loads scikit-learn.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
