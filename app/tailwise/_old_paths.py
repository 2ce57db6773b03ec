"""Where to find the classes that a release's pickled estimators name by modules that have gone.

If such a class moves, add a line here. ``estimators/_released.py`` upgrades an estimator's own
attributes, and ``core/stored.py`` gives a schema or a task the defaults of any new fields.
"""

import sys
from functools import partial
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

# A line gives a whole module's new place, or that of one name in it.
MOVED = {
    "extremes._angular": "estimators._angular",
    "extremes._blend": "core.blend",
    "extremes._candidates": "fitting._scaled_logistic",
    "extremes._geometry": "core.geometry",
    "extremes._laws": "core.laws",
    "extremes._learners:Fitted": "tasks.classification._objective:ClassProbability",
    "extremes._margins": "core.margins",
    "extremes._rank_transformer": "fitting._rank_transformer",
    "extremes._risk": "contract.risk",
    "extremes._routed": "estimators._classifier",
    "extremes._scaled_logistic": "fitting._scaled_logistic",
    "extremes._vote:Vote": "runtime.learners:Neighbours",
    "runtime._linear": "runtime.learners",
    "runtime._trees": "runtime.learners",
    "tables._column": "tables.columns._column",
    "tasks._classifier": "estimators._classifier",
    "tasks._model": "model._model",
    "tasks.anomaly._detector": "estimators._detector",
    "tasks.anomaly._loaded": "estimators._anomaly_methods",
    "tasks.binary._angular": "estimators._angular",
    "tasks.binary._classifier": "estimators._classifier",
    "tasks.binary._objective": "tasks.classification._objective",
    "tasks.binary._task": "tasks.classification._binary",
    "tasks.classes._loaded": "estimators._class_methods",
    "tasks.multiclass._objective": "tasks.classification._objective",
    "tasks.multiclass._task": "tasks.classification._multiclass",
    "tasks.regression._loaded": "estimators._regression_methods",
    "tasks.regression._regressor": "estimators._regressor",
    "usecases._model:Model": "estimators._released:first_model",
    "usecases._saving:LoadedModel": "estimators._class_methods:LoadedClassifier",
}
_OLD_PACKAGES = ("extremes", "tasks.binary", "tasks.classes", "tasks.multiclass")


def install() -> None:
    """Register a module for each old one. Nothing is imported until a pickle asks for a name."""
    for old in {path.partition(":")[0] for path in (*MOVED, *_OLD_PACKAGES)}:
        module = sys.modules[f"tailwise.{old}"] = ModuleType(f"tailwise.{old}")
        vars(module)["__getattr__"] = partial(_find, old)


def _find(old: str, name: str) -> Any:
    new = MOVED.get(f"{old}:{name}") or (old in MOVED and f"{MOVED[old]}:{name}")
    if not new or name.startswith("_"):
        raise AttributeError(name)
    return resolve_name(f"tailwise.{new}")
