"""What a model predicts: one package for each kind of target. Internal.

A scorer turns n rows into outputs [n, m], and only the task knows what they mean: a probability,
one for each class, the quantiles of ``core/quantiles.py``, or a score. Shared code calls these two
classes, and never tests a task's name.

* ``Task`` holds all that is known of the target. It reads the target from a table, fits a model,
  turns outputs into answers, and gives the figures of an evaluation. It must not import
  scikit-learn until a fit.
* ``fitting.Objective`` has the learners and candidates, how to fit one, the loss for one row, and
  the blend with the least loss. The folds, weights, choice of k, intervals and trial use it.

To add a task, as ``regression/`` shows:

1. Write the objective. ``tests/tasks/test_seam.py`` does so in 30 lines.
2. Write the task, and list it in ``_by_name.py``.
3. In ``contract/``, add the name to ``TaskName``, and declare what is new: options, marked with
   ``OfTasks``; the evidence and the reply to ``/evaluate``; and outputs, as fields of
   ``Prediction`` marked ``Output``.
4. In ``estimators/``, write its predicting methods and its estimator.
5. Say how it is shown, in ``cli/_figures.py`` and the page's ``common/tasks.js``.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
