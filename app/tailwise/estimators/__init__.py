"""The library's front: scikit-learn estimators, loaded models, ``save``, ``load`` and ``evaluate``.

An estimator and a loaded model each hold a ``model.Model``, and share the methods that predict
from it. The package is internal, and ``tailwise`` exports its names.
"""
