"""Learning in extreme regions, after Jalalzai, Clémençon and Sabourin (NeurIPS 2018). Internal.

This is the fitting that every task shares. An ``Objective`` supplies the learners and the loss.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
