"""Fitting a classifier: its routed model, any cutoff, and its evidence."""

from functools import partial
from typing import Any

import numpy as np

from tailwise.core.arrays import Flags, Integers
from tailwise.fitting import Method, Training, TrainingRows, fit_routed, routed_scores
from tailwise.system.progress import Progress

from .._task import Fit
from . import _cutoff
from ._base_model import about_seen_rows, with_base
from ._evidence import binary_evidence, multiclass_evidence
from ._figures import base_rates
from ._labels import about_rare_class, about_rare_classes, require_weighted_classes
from ._objective import BinaryObjective, MulticlassObjective


def fit_binary(task: Any, rows: TrainingRows, y: Flags, method: Method, progress: Progress) -> Fit:
    """y is True for the positive class."""
    require_weighted_classes(len(np.unique(y)))
    labels = task.negative, task.positive
    training = Training.of(rows, BinaryObjective(labels), y, method.n_jobs)
    training, options, about_base = with_base(training, method, labels)
    regions = fit_routed(training, method, progress)

    held_out = regions.held_out.predictions
    compared = _cutoff.to_compare(training, held_out, partial(routed_scores, training, regions))
    cutoff, about_cutoff = _cutoff.choose(training, held_out, compared, method)
    about_seen = about_seen_rows(training, held_out)
    evidence = binary_evidence(training, regions, cutoff, compared, bool(about_seen))
    notices = [*about_rare_class(y), *about_base, *about_seen, *about_cutoff]
    return Fit(task, training, regions, evidence, notices, cutoff, options)


def fit_multiclass(
    task: Any, rows: TrainingRows, codes: Integers, method: Method, progress: Progress
) -> Fit:
    """``codes`` are positions among the task's classes. A class that has no rows is dropped."""
    present = np.unique(codes)
    require_weighted_classes(len(present))
    classes, y = [task.classes[code] for code in present], codes[:, None] == present
    # A user's learner may name the labels, as in class_weight. No learner takes fractions.
    labels = np.array(classes)
    has_fractions = labels.dtype.kind == "f" and bool((labels % 1).any())
    if has_fractions or (method.extreme is None and method.bulk is None):
        labels = present
    training = Training.of(rows, MulticlassObjective(labels), y, method.n_jobs)
    regions = fit_routed(training, method, progress)

    rates = base_rates(y, training.sample)
    fitted = task.model_copy(update={"classes": classes, "base_rates": rates.tolist()})
    evidence = multiclass_evidence(training, regions, classes, rates)
    return Fit(fitted, training, regions, evidence, about_rare_classes(y, classes))
