"""The fitting that every task shares, after Jalalzai, Clémençon and Sabourin (2018). Internal.

It has the folds, the blend's weights, the choice of k, the extrapolation trial and Algorithm 1.
A task's ``Objective`` supplies the learners and the loss.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
