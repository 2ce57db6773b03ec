"""What a model predicts: one package for each task, and the model that has one. Internal.

A scorer turns n rows into outputs [n, m], and only the task knows what they mean: a probability,
one for each class, the quantiles of ``core/quantiles.py``, or a score. Shared code calls these
three classes, and never tests a task's name.

* ``fitting.Objective``: the learners and candidates, how to fit one, the loss for one row, and the
  blend with the least loss. The folds, weights, choice of k, intervals and trial use it.
* ``fitting.RoutedEstimator``: how y is checked and encoded, the predicting methods, and
  ``evidence_``. With no target there is no objective, and ``RadialEstimator`` takes its place.
* ``Task``: how a table's target is read and stored, the outputs, the number that reasons add up to,
  and the figures for ``/evaluate``. It must not import scikit-learn until a fit.

To add a task, as ``multiclass/`` and ``regression/`` show:

1. Write the objective and the estimator. ``tests/tasks/test_seam.py`` does so in 50 lines.
2. Write the task. For the name "regression" it is ``Regression`` in ``regression/_task.py``, and
   the estimator's ``_task`` holds that name.
3. In ``contract/``, add the name to ``TaskName``, and declare what is new: options, with those that
   not every task takes in ``TASK_OPTIONS``; the evidence and the reply to ``/evaluate``; and
   outputs, as fields of ``Prediction`` marked ``Output``.
4. Export the estimator in ``tailwise/__init__.pyi``, and add its loaded model to ``load``'s type.
5. Say how it is shown, in ``cli/_figures.py`` and the page's ``common/tasks.js``.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
